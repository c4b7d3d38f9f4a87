"""Everyday categories: a vague way to name each, and members that exclude one another."""

from typing import Literal, NamedTuple

Form = Literal["name", "count", "mass"]


class Category(NamedTuple):
    """A `count` member takes an article or a plural; a `mass` member stands as it is."""

    vaguely: str
    form: Form
    members: tuple[str, ...]


_TABLE: dict[Form, dict[str, str]] = {
    "name": {
        "a city in Britain": "London Manchester Leeds Glasgow Edinburgh Bristol Cardiff Liverpool "
        "Birmingham Nottingham Sheffield",
        "a city in Europe": "Paris Rome Berlin Madrid Lisbon Porto Lyon Vienna Prague Amsterdam "
        "Dublin Barcelona Milan Munich Stockholm Oslo Warsaw Athens",
        "a city in North America": "New_York Boston Chicago Seattle Denver Miami Toronto Vancouver "
        "San_Francisco Los_Angeles Atlanta Montreal",
        "a city in Asia": "Tokyo Seoul Beijing Shanghai Mumbai Delhi Bangkok Osaka Hanoi Manila",
        "a country in Europe": "Sweden Norway Denmark Finland France Germany Italy Spain Portugal "
        "Poland Greece Ireland Austria Switzerland Belgium Scotland England Estonia Slovenia",
        "a country in Asia": "Japan China India Thailand Vietnam Indonesia Pakistan Nepal Malaysia",
        "a country in the Americas": "Canada Mexico Brazil Argentina Chile Peru Colombia Uruguay",
        "a country in Africa": "Kenya Nigeria Ghana Egypt Morocco Ethiopia Tanzania Senegal",
        "one of the US states": "California Texas Florida Oregon Ohio Colorado Arizona Alaska",
        "a certain language": "French Spanish German Italian Portuguese Japanese Korean Arabic "
        "Russian Urdu Polish Swedish Greek Turkish Dutch",
    },
    "count": {
        "some kind of pet": "dog cat rabbit hamster guinea_pig parrot turtle ferret snake",
        "some breed of dog": "greyhound beagle poodle labrador dachshund collie spaniel terrier",
        "some kind of animal": "horse elephant tiger dolphin penguin otter owl giraffe",
        "a musical instrument": "guitar piano violin cello clarinet flute trumpet saxophone "
        "ukulele accordion harp",
        "something in health care": "nurse dentist pharmacist midwife paramedic surgeon optician",
        "some kind of professional job": "teacher lawyer accountant architect engineer journalist "
        "librarian banker translator",
        "some kind of hands-on job": "plumber electrician carpenter chef barista mechanic florist",
        "a piece of jewellery": "necklace bracelet brooch earring anklet",
        "something to wear": "hoodie jacket hat shirt coat shoe glove",
        "some kind of fruit": "apple banana pear lemon pineapple apricot melon plum kiwi",
        "a certain food": "peanut egg mushroom onion walnut olive prawn",
        "some kind of fish": "sardine kipper herring pilchard",
        "some kind of flower": "sunflower tulip orchid daffodil carnation",
        "some kind of vehicle": "car bike tram train truck scooter",
        "something for the table": "bowl plate vase jug teapot",
        "some natural scene": "sunset waterfall forest mountain lake",
    },
    "mass": {
        "some kind of sport": "tennis basketball golf rugby cricket volleyball badminton hockey",
        "some kind of exercise": "running swimming cycling yoga rowing boxing skating",
        "some outdoor activity": "camping hiking fishing surfing skiing kayaking horseback_riding",
        "some creative hobby": "painting pottery knitting photography woodworking origami dancing",
        "some kind of game": "chess poker backgammon dominoes mahjong",
        "a certain style of music": "jazz reggae fado techno opera hip-hop punk",
        "a certain genre": "horror comedy romance fantasy science_fiction",
        "a certain colour": "red blue green yellow purple pink black white",
        "some kind of drink": "coffee tea beer wine lemonade cider",
        "a certain dish": "pizza sushi curry lasagne ramen paella risotto",
        "some kind of herb": "coriander basil parsley mint dill rosemary",
        "some kind of medicine": "penicillin aspirin ibuprofen codeine insulin",
        "a health condition": "asthma diabetes arthritis eczema epilepsy migraines",
        "an academic subject": "psychology biology physics chemistry economics philosophy history",
        "a particular diet": "vegetarian pescatarian keto paleo",
    },
}
# Too close to another member, or too wide, to be offered as the wrong one.
_NEVER_OFFERED = frozenset({"pilchard", "kipper", "herring", "england", "scotland"})

_BY_MEMBER = {
    member.lower(): category
    for form, rows in _TABLE.items()
    for vaguely, members in rows.items()
    for category in [
        Category(vaguely, form, tuple(one.replace("_", " ") for one in members.split()))
    ]
    for member in category.members
}

# Heads that say little once their modifier is gone: "a lemon tree", "crime novels".
GENERAL_NOUNS = frozenset(
    """art book class club competition course dish event festival film game group internship lesson
    movie museum music novel park programme program shop show song store studio team tree
    workshop""".split()
)
# These fit whichever pronoun follows.
PEOPLE = tuple("Robin Jamie Morgan Casey Alex Taylor Sam Frankie Charlie Drew".split())
SURNAMES = tuple("Hartley Okafor Lindqvist Moreno Whitfield Tanaka".split())
# For a place of unknown size: these lie in few of the regions that it could be.
TOWNS = ("Tallinn", "Ljubljana", "Montevideo", "Tartu", "Maribor")
TITLES = ("The Quiet Harbour", "Paper Lanterns", "A Longer Road", "The Glass Orchard", "Northbound")


def category_of(phrase: str) -> Category | None:
    found = _BY_MEMBER.get(phrase.lower())
    if found is None and (one := _BY_MEMBER.get(phrase.lower().removesuffix("s"))):
        return one if one.form == "count" else None
    return found


def siblings(phrase: str, category: Category) -> list[str]:
    """The members, in the number of `phrase`."""
    ending = "" if phrase.lower() in _BY_MEMBER else "s"
    return [one + ending for one in category.members if one.lower() not in _NEVER_OFFERED]
