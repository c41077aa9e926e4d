"""requirements.lock agrees with pyproject.toml. Its second line is the command that updates it."""

import re
import tomllib
from itertools import product

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.servers import ROOT

LOCK = (ROOT / "requirements.lock").read_text()
REMEDY = f"Run: {LOCK.splitlines()[1].lstrip('# ')}"
# Each pin, with the comment under it that says what asked for it.
PINS = [(Requirement(line), via) for line, via in re.findall(r"^(\w.*)\n((?: +#.*\n)*)", LOCK, re.MULTILINE)]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [
    Requirement(line)
    for lines in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for line in lines
]


def test_the_lock_was_made_from_the_declared_dependencies():
    locked = {pin.name for pin, via in PINS if "(pyproject.toml)" in via}
    assert locked == {canonicalize_name(wanted.name) for wanted in DECLARED}, REMEDY


def meet(*requirements):
    """Whether there is a platform to which all of them apply."""
    platforms = product(["linux", "darwin"], ["x86_64", "arm64"])
    return any(
        all(
            not x.marker or x.marker.evaluate({"sys_platform": name, "platform_machine": cpu})
            for x in requirements
        )
        for name, cpu in platforms
    )


def test_each_locked_version_is_within_its_declared_bounds():
    for wanted in DECLARED:
        assert wanted.specifier, f"{wanted} needs a lower bound."
        for pin, _ in PINS:
            (exact,) = pin.specifier
            if pin.name == canonicalize_name(wanted.name) and meet(pin, wanted):
                assert exact.version in wanted.specifier, f"{pin} is not {wanted}. {REMEDY}"


def test_the_lock_holds_exact_versions_and_names_no_host_or_path():
    assert not re.search(r"/|^-", LOCK, re.MULTILINE)
    assert {specifier.operator for pin, _ in PINS for specifier in pin.specifier} == {"=="}
