"""Stands in for the package manager, so that the tests patch nothing on their host."""

PENDING = {"shop-server": "2.4.1", "shop-assets": "2.4.1", "libshop3": "3.0.17"}


def list_upgrades(**_):
    return PENDING


def upgrade(**_):
    return {name: {"old": "1.0", "new": version} for name, version in PENDING.items()}
