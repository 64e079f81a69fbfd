"""The two files of a comparison, and what the user said about the site."""

from dataclasses import dataclass

from watcher.model.comparison import Expect
from watcher.model.policy import Stance
from watcher.robots.crawlers import Catalogue
from watcher.robots.parsed_file import ParsedFile


@dataclass(frozen=True)
class FilePair:
    old: ParsedFile
    new: ParsedFile
    crawlers: Catalogue
    expect: Expect
    stance: Stance = Stance.NONE
