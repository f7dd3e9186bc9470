"""As much of conda as scripts/setup uses, on py-rattler, which pip can install. cmake/wheel.cmake runs it."""

import argparse
import asyncio
from pathlib import Path

import rattler


async def install(prefix: Path, channel: str, packages: list[str]) -> None:
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    wanted = [*packages, *(record.name.normalized for record in present)]
    records = await rattler.solve(
        [channel], wanted, locked_packages=present, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["create", "install"])
    parser.add_argument("--yes", "--quiet", "--override-channels", action="store_true", help="always so")
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--channel", required=True)
    parser.add_argument("packages", nargs="+")
    arguments = parser.parse_args()
    asyncio.run(install(arguments.prefix, arguments.channel, arguments.packages))
