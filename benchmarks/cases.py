"""The programs, and the constants that give each about 10^4, 10^6 and 10^7 states."""

from pathlib import Path

SIZES = ("1e4", "1e6", "1e7")

TUNED_ON = {
    "asv": ("blocks=1 deadline=40", "blocks=24 deadline=300", "blocks=64 deadline=700"),
    "warehouse": (
        "orders=2 capacity=20 reserve=8 deadline=60",
        "orders=30 capacity=80 reserve=30 deadline=900",
        "orders=170 capacity=200 reserve=30 deadline=4000",
    ),
    "inspection": ("pylons=1 deadline=20", "pylons=30 deadline=450", None),
    "dispatch": ("room=3", "room=37 deadline=300", "room=118 deadline=600"),
    "probe": (
        "legs=2 spares=2 deadline=10",
        "legs=80 spares=6 deadline=300",
        "legs=400 spares=13 deadline=1500",
    ),
    "glider": ("dive=16", "dive=240 orbit=131 dives=7", "dive=800 orbit=401 dives=8"),
    "assembly": (
        "stages=6 deadline=20",
        "stages=140 scrap=13 deadline=480",
        "stages=600 scrap=30 deadline=2050",
    ),
    "orchard": ("misses=0 tank=5", "misses=1 tank=7", "misses=2 tank=1"),
    "survey-team": ("blocks=1 dives=1 patience=4 jitter=0", "blocks=8", None),
    "convoy": ("stages=4 tank=7", "stages=38 tank=62", "stages=120 tank=200"),
    "greenhouse": ("tank=2 growth=3", "tank=30 growth=30", "tank=90 growth=90"),
    "drift": ("reach=14", None, None),
}
KEPT_ASIDE = {
    "windfarm": ("life=3", "life=17", "life=37"),
    "lifeboat": ("bay=4", "bay=13", "bay=23"),
}


def program(name):
    here = Path(__file__).parent
    shipped = here.parent / "specs" / f"{name}.lisa"
    return shipped if shipped.exists() else here / "programs" / f"{name}.lisa"
