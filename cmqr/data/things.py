"""Everyday things that a camera can see, by kind.

The pointing test asks about them, and a general-purpose model can answer with them.
"""

KINDS = {
    kind: tuple(names.split())
    for kind, names in {
        "animal": """
            dog cat horse cow sheep goat pig rabbit mouse hamster squirrel deer fox wolf bear panda
            lion tiger leopard elephant giraffe zebra monkey gorilla kangaroo camel donkey bird
            parrot duck owl eagle penguin pigeon swan fish shark whale dolphin turtle frog snake
            lizard crocodile spider butterfly bee""",
        "vehicle": """
            car bus truck van taxi train tram bicycle motorcycle scooter boat ship airplane
            helicopter tractor tank ambulance""",
        "food": """
            pizza cake bread sandwich burger hotdog donut cookie pasta rice soup salad egg cheese
            meat steak sushi apple banana strawberry lemon tomato potato carrot broccoli onion""",
        "instrument": "guitar piano drum violin trumpet saxophone flute",
        "object": """
            cup mug bottle bowl plate pan pot knife fork spoon chair table desk sofa bed bench door
            window lamp clock mirror sink toilet oven refrigerator television computer laptop
            keyboard phone camera microphone book paper box bag suitcase umbrella hat helmet tie
            shoe ball toy doll kite frisbee skateboard surfboard racket vase flower tree gun flag
            sign fence stroller robot""",
    }.items()
}
THINGS = tuple(name for names in KINDS.values() for name in names)
_SIGHTS = """
    woman girl boy baby chef soldier singer band crowd wrestler dancer reporter cartoon monster
    kitchen stage beach ocean river road street field forest mountain classroom office gym pool
    stadium church bridge building snow fire map dress suit basketball football tennis"""
SIGHTS = tuple(_SIGHTS.split())
"""People and places, which are as easy to see, but are not things to point at."""

ACTIONS = {
    "run": "running",
    "walk": "walking",
    "sit": "sitting",
    "stand": "standing",
    "lie": "lying down",
    "sleep": "sleeping",
    "eat": "eating",
    "drink": "drinking",
    "cook": "cooking",
    "dance": "dancing",
    "sing": "singing",
    "swim": "swimming",
    "fly": "flying",
    "jump": "jumping",
    "drive": "driving",
    "ride": "riding",
    "fight": "fighting",
    "read": "reading",
    "ski": "skiing",
    "surf": "surfing",
}
"""Each verb, with the form that asks whether someone is doing it."""

_SINGULAR = {
    form: thing for thing in THINGS + SIGHTS for form in (thing, f"{thing}s", f"{thing}es")
}


def things_in(words: tuple[str, ...]) -> list[str]:
    return [_SINGULAR[word] for word in words if word in _SINGULAR]
