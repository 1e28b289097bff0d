"""Puts the pinned packages in `.corpus/`, and single releases in `.releases/`, if they are not there yet."""

import shutil
import subprocess
import sys
from pathlib import Path

PINS = Path(__file__).with_name("packages.txt")
CORPUS = Path(__file__).parents[2] / ".corpus"
RELEASES = CORPUS.with_name(".releases")


def install(folder, *arguments):
    shutil.rmtree(folder, ignore_errors=True)
    flags = ["--quiet", "--no-deps", "--no-compile", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, *arguments], check=True)


def corpus():
    stamp = CORPUS / PINS.name
    if not stamp.exists() or stamp.read_bytes() != PINS.read_bytes():
        install(CORPUS, "-r", PINS)
        shutil.copyfile(PINS, stamp)
    return CORPUS


def release(package, version):
    """The folder of one release. Only a wheel will do, so none of the package's code is run."""
    folder = RELEASES / f"{package}-{version}"
    # This file also makes the folder a project, so that one release's models are not taken for another's.
    stamp = folder / "pyproject.toml"
    if not stamp.exists():
        install(folder, "--only-binary", ":all:", "--ignore-requires-python", f"{package}=={version}")
        stamp.touch()
    return folder


if __name__ == "__main__":
    print(corpus())
