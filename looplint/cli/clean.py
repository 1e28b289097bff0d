"""`looplint clean`."""

import click

from looplint import console
from looplint.cli import common
from looplint.cli.common import CLEAN, Command
from looplint.errors import SettingsError


@click.command("clean", cls=Command, short_help="Remove the cache.")
@common.cache_dir_option
def command() -> int:
    """Remove the cache's own files, and its folder if nothing else is in it."""
    from looplint.cache.folder import CacheFolder
    from looplint.paths import relative

    folder = CacheFolder(common.cache_flag("cache_dir"))
    try:
        removed = folder.clean()
    except OSError as error:
        raise SettingsError(f"cannot remove {relative(error.filename)}: {error.strerror}") from error
    console.say(f"{'Removed the' if removed else 'There is no'} cache in {relative(folder.path)}.")
    return CLEAN
