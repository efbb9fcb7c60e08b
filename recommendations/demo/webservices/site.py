"""What a stand-in Moodle holds. Times are Unix seconds, with 0 for none, as in Moodle."""

import secrets
from dataclasses import dataclass, field

from recommendations.records.moodle import capabilities
from recommendations.records.moodle.grade_tree import NATURAL

CAPABILITIES = frozenset({"webservice/rest:use", *capabilities.CAPABILITIES})
MEAN, WEIGHTED_MEAN = "Mean of grades", "Weighted mean of grades"


@dataclass
class User:
    id: int
    name: str
    username: str = ""
    id_number: str = ""
    email: str = ""


@dataclass(eq=False)
class Category:
    """A category of a gradebook. One without a `parent` lies directly in the course."""

    name: str = ""
    method: str = NATURAL
    parent: "Category | None" = None
    # In a weighted mean, its weight. Under Natural, 0 takes it out of the total.
    weight: float = 1
    drop_lowest: int = 0
    keep_highest: int = 0
    exclude_empty: bool = True


@dataclass(eq=False)
class Item:
    """A grade item. With a `module`, such as assign or quiz, it belongs to an activity."""

    name: str
    maximum: float = 100
    module: str = ""
    due: int = 0
    marked_at: int = 0
    category: Category | None = None
    weight: float = 1
    extra_credit: bool = False
    # False for an activity whose grading was switched off.
    graded: bool = True
    # An assignment that takes no submissions.
    offline: bool = False
    # A quiz with a question that a teacher has to mark.
    essay: bool = False
    hidden: bool = False
    in_hidden_section: bool = False
    # Restrictions that are not displayed: to the group with this id, or to those who have a grade in the first item.
    group: int = 0
    needs_grade: bool = False


@dataclass
class Enrolment:
    """`grades` follows the course's items, with None for a blank. The sets and `extensions` hold items' positions."""

    user: User
    grades: list[float | None] = field(default_factory=list)
    # Blank for someone whose role went with their enrolment.
    role: str = "student"
    suspended: bool = False
    last_access: int = 0
    submitted: set[int] = field(default_factory=set)
    drafts: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    excluded: set[int] = field(default_factory=set)
    extensions: dict[int, int] = field(default_factory=dict)
    group: int = 0
    override: float | None = None
    completed: bool = False

    def grade(self, place: int) -> float | None:
        return self.grades[place] if place < len(self.grades) else None


@dataclass
class Course:
    id: int
    short_name: str
    start: int
    end: int
    items: list[Item] = field(default_factory=list)
    enrolments: list[Enrolment] = field(default_factory=list)
    # How the course total is added up.
    gradebook: Category = field(default_factory=Category)
    name: str = ""
    id_number: str = ""
    # Outermost first.
    categories: tuple[str, ...] = ("Courses",)
    credits: str = ""
    visible: bool = True
    show_grades: bool = True
    total_hidden: bool = False
    separate_groups: bool = False
    columns_off: bool = False
    completion: bool = False
    grade_to_pass: float | None = None
    letters: bool = False
    # The words of a scale, worst first. Grades are then positions from 1.
    scale: tuple[str, ...] = ()

    @property
    def grade_categories(self) -> list[Category]:
        """The course's own comes first."""
        found = [self.gradebook, *(item.category for item in self.items if item.category)]
        for category in found:
            if category.parent:
                found.append(category.parent)
        return list(dict.fromkeys(found))

    def children(self, category: Category) -> list[Category | Item]:
        inner = [each for each in self.grade_categories[1:] if (each.parent or self.gradebook) is category]
        return [*inner, *(item for item in self.items if (item.category or self.gradebook) is category)]

    def id_of(self, node: Category | Item) -> int:
        """One number serves as the id of a row, of its category, and of its activity. `// 1000` gives the course's."""
        place = 1 + self.items.index(node) if isinstance(node, Item) else 900 + self.grade_categories.index(node)
        return self.id * 1000 + place


@dataclass
class Site:
    courses: list[Course]
    name: str = "Synthetic University"
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    capabilities: set[str] = field(default_factory=lambda: set(CAPABILITIES))
    # Functions that are not in the token's service.
    missing_functions: set[str] = field(default_factory=set)
    hidden_categories: set[str] = field(default_factory=set)
    hides_last_access: bool = False
    max_input_vars: int = 1000

    def shows(self, item: Item) -> bool:
        """Whether the token's user may open the item's activity."""
        needs = {
            f"mod/{item.module}:view": item.module in capabilities.ACTIVITY_KINDS,
            "moodle/course:viewhiddenactivities": item.hidden or item.in_hidden_section,
            "moodle/course:ignoreavailabilityrestrictions": item.needs_grade,
        }
        return not item.module or all(name in self.capabilities for name, needed in needs.items() if needed)
