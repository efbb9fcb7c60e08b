"""The words that synthetic courses and people are made of."""

from typing import NamedTuple


class Subject(NamedTuple):
    name: str
    code: str
    # Fourteen titles, in the order of `catalogue.CORE`.
    core: str
    # Three themes, each with four elective topics. A student's taste is for a theme.
    themes: dict[str, str]


SUBJECTS = (
    Subject(
        "Computer Science",
        "CS",
        "Introduction to Programming; Discrete Structures; Programming Lab; Data Structures; Logic and Computation; "
        "Computer Architecture; Algorithms; Databases; Operating Systems; Software Engineering; Computer Networks; "
        "Artificial Intelligence; Team Software Project; Information Security",
        {
            "learning from data": "Machine Learning; Computer Vision; Natural Language Processing; Data Mining",
            "large software systems": "Distributed Systems; Compilers; Cloud Computing; Embedded Systems",
            "interactive media": "Interaction Design; Computer Graphics; Game Development; Web Applications",
        },
    ),
    Subject(
        "Business Administration",
        "BUS",
        "Principles of Management; Microeconomics; Business Simulation Lab; Financial Accounting; Macroeconomics; "
        "Business Law; Cost Accounting; Corporate Finance; Principles of Marketing; Operations Management; "
        "Business Taxation; Market Research; Strategic Management; Business Ethics",
        {
            "financial markets": "Investment Analysis; Risk Management; Banking; Financial Modelling",
            "running organisations": "Supply Chains; Human Resources; Project Management; Entrepreneurship",
            "customers and brands": "Consumer Behaviour; Digital Marketing; Brand Strategy; Retailing",
        },
    ),
    Subject(
        "Psychology",
        "PSY",
        "Introduction to Psychology; Biological Bases of Behaviour; Observation Lab; Cognitive Psychology; "
        "Sensation and Perception; Social Psychology; Learning and Memory; Developmental Psychology; Personality; "
        "Psychological Assessment; Psychopathology; Experimental Design; Supervised Research; Professional Ethics",
        {
            "mind and brain": "Cognitive Neuroscience; Psycholinguistics; Decision Making; Attention and Awareness",
            "people at work and school": "Work Psychology; Educational Psychology; Group Dynamics; Human Factors",
            "mental health": "Counselling; Health Psychology; Addiction; Child Mental Health",
        },
    ),
    Subject(
        "Mechanical Engineering",
        "ME",
        "Statics; Engineering Materials; Workshop Lab; Dynamics; Thermodynamics; Technical Drawing; "
        "Strength of Materials; Fluid Mechanics; Manufacturing Processes; Machine Design; Heat Transfer; "
        "Measurement and Instrumentation; Design Project; Control Systems",
        {
            "simulation of machines": "Finite Elements; Vibrations; Aerodynamics; Fracture Mechanics",
            "energy conversion": "Wind Energy; Turbomachinery; Refrigeration; Fuel Cells",
            "automated production": "Robotics; Mechatronics; Additive Manufacturing; Product Design",
        },
    ),
    Subject(
        "Biology",
        "BIO",
        "Cell Biology; General Chemistry; Microscopy Lab; Genetics; Organic Chemistry; Diversity of Life; "
        "Molecular Biology; Biochemistry; Ecology; Microbiology; Animal Physiology; Quantitative Biology; "
        "Laboratory Project; Evolution",
        {
            "genes and genomes": "Genomics; Bioinformatics; Gene Regulation; Population Genetics",
            "health and disease": "Immunology; Virology; Cancer Biology; Pharmacology",
            "life in the field": "Marine Biology; Conservation; Animal Behaviour; Plant Ecology",
        },
    ),
    Subject(
        "Political Science",
        "POL",
        "Introduction to Politics; Modern History; Debating Lab; Comparative Government; Political Thought; "
        "Constitutional Law; Parties and Elections; International Relations; Public Administration; Policy Analysis; "
        "Political Economy; Survey Methods; Policy Project; Human Rights",
        {
            "voters and opinion": "Voting Behaviour; Public Opinion; Political Communication; Social Movements",
            "governing at home": "Urban Policy; Welfare States; Environmental Policy; Public Budgets",
            "world affairs": "Diplomacy; Peace and Conflict; Global Development; Migration",
        },
    ),
)
# A large university has several departments to a subject.
BRANCHES = ("", "Applied", "International", "Computational", "Industrial", "Experimental", "Environmental", "Digital")
GENERAL_STUDIES = {
    "reasoning": "Critical Thinking; Philosophy of Science; Astronomy for Everyone",
    "public life": "Public Speaking; Sustainability and Society; Media Literacy",
    "languages and cultures": "Spanish for Beginners; World Cinema; History of Music",
}

GIVEN_NAMES = {
    "female": "Amara Ana Chloe Elif Emma Fatima Hana Ines Ingrid Julia Keiko Leila Lucia Maya Mei Nadia Olga Priya Sara Zoe",
    "male": "Ahmed Anders Ben Carlos Chen Daniel David Emeka Felix Hugo Ivan Jonas Kenji Liam Luca Mateo Noah Omar Ravi Tomas",
    "non-binary": "Alex Ari Kim Noor Robin Sam",
}
FAMILY_NAMES = (
    "Abara Almeida Andersen Bauer Bianchi Brown Castro Chen Cohen Costa Demir Dubois Eriksson Fischer Garcia Gupta "
    "Haddad Hansen Ito Ivanov Jansen Kaya Khan Kim Kowalski Larsen Lee Lopez Martin Mensah Meyer Moreau Murphy Nguyen "
    "Novak Okafor Park Patel Petrov Popescu Rahman Reyes Rossi Santos Sato Schmidt Silva Singh Tanaka Taylor Wang Weber"
)
