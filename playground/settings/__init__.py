"""The immutable settings of an experiment, and their serialization as a link."""

from playground.settings.experiment import Entry, ModelSettings, Source
from playground.settings.settings import Settings
from playground.settings.texts import Text
from playground.settings.views import PAGES, Views

__all__ = ["PAGES", "Entry", "ModelSettings", "Settings", "Source", "Text", "Views"]
