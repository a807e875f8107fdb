"""Extraction of the messages in chat exports, without names, timestamps or notices."""

from playground.text.formats.chats.html_exports import read_html
from playground.text.formats.chats.records import is_table_header, read_json, read_table
from playground.text.formats.chats.transcripts import is_chat, read_transcript

__all__ = ["is_chat", "is_table_header", "read_html", "read_json", "read_table", "read_transcript"]
