"""How many students will enrol in each course next term. Sections and seats play no part, as they are planned from it."""
