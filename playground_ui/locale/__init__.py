"""The interface's messages in English and Korean. Importing this adds them to the catalogue."""

from playground import catalogue

catalogue.register_package(__name__)
