"""A reader for subtitles. It extracts the speech, and joins sentences that span cues."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.chats.messages import UNKNOWN_SPEAKER, Conversation
from playground.text.formats.cues import Cue, parse_cues
from playground.text.formats.document import (
    Document,
    Selection,
    has_sentence_end,
    resolve_column,
)

_SOUND = re.compile(r"\[[^\[\]]*\]|(?m:^[- ]*\([^()]*\))|♪[^♪]*♪?")
_TURN_MARK = re.compile(r"(?:[-–—] ?|>> ?)(?:[A-Z][A-Z .]+: )?|[A-Z][A-Z .]+: ")
_LABEL = re.compile(r"\s*([^:\n]{1,80}):(?:\s|\Z)")
_MIN_LABELLED_FRACTION = 0.6
_MIN_LABEL_COUNT = 3
_MAX_FLASH_SECONDS = 0.1


def read_subtitles(text: str, name: str, selection: Selection) -> Document:
    """Return the speech of one track, by default the first, and of `selection.speakers`."""
    cues = list(parse_cues(text))
    if not cues:
        raise PlaygroundError("files.damaged", name=name)
    progress.report_checkpoint(0.5)
    tracks = list(dict.fromkeys(cue.track for cue in cues if cue.track and cue.text.strip()))
    track = None
    if len(tracks) > 1:
        track = resolve_column(tracks, selection.column) or tracks[0]
        cues = [cue for cue in cues if cue.track in (track, "")]
    cues = [cue for cue in cues if cue.text.strip()]
    _move_labels(cues)
    passages, sound_count = _join_cues(cues)
    if any(speaker for speaker, _ in passages):
        conversation = Conversation()
        for speaker, speech in passages:
            conversation.add_message(speaker or UNKNOWN_SPEAKER, speech)
        document = conversation.build_document(selection)
    else:
        document = Document("subtitles", "\n\n".join(speech for _, speech in passages))
    return replace(
        document,
        format="subtitles",
        left_out={**document.left_out, "sounds": sound_count},
        columns=tuple(tracks) if track else (),
        column=track,
    )


def _move_labels(cues: Sequence[Cue]) -> None:
    """Move each `Name:` label from a cue's text to its speaker, and to that of the cues after it.

    Words before a colon are a name if they start several different cues. Where most cues start
    with such words, as in Zoom's transcripts, all but a lower-case phrase are names.
    """
    labels = {
        cue.text: label for cue in cues if ":" in cue.text and (label := _LABEL.match(cue.text))
    }
    name_counts = Counter(label[1] for label in labels.values())
    label_count = sum(cue.text in labels for cue in cues)
    is_transcript = label_count >= max(2, _MIN_LABELLED_FRACTION * len(cues))
    names = {
        name
        for name, count in name_counts.items()
        if count >= _MIN_LABEL_COUNT or (is_transcript and not (" " in name and name.islower()))
    }
    speaker = ""
    for cue in cues:
        if (label := labels.get(cue.text)) and label[1] in names:
            speaker, cue.text = label[1].strip("->– "), cue.text[label.end() :]
        cue.speaker = cue.speaker or speaker


def _join_cues(cues: Sequence[Cue]) -> tuple[list[tuple[str, str]], int]:
    """Return each passage with its speaker, and the number of sounds that were dropped."""
    turns: list[tuple[str, str]] = []
    sound_count, previous_line = 0, ""
    for cue in cues:
        speech = cue.text
        if "[" in speech or "(" in speech or "♪" in speech:
            speech, match_count = _SOUND.subn("", speech)
            sound_count += match_count
        lines = [line.strip() for line in speech.split("\n") if line.strip(" -")]
        if not lines:
            continue
        # Automatic captions roll: each cue starts with the last line of the one before.
        is_rolled = lines[0] == previous_line and (len(lines) > 1 or _is_flash(cue))
        previous_line = lines[-1]
        for index, line in enumerate(lines[1:] if is_rolled else lines):
            if mark := _TURN_MARK.match(line):
                turns.append((cue.speaker, line[mark.end() :]))
            elif index:
                turns[-1] = cue.speaker, f"{turns[-1][1]} {line}"
            else:
                turns.append((cue.speaker, line))
    is_ended = [has_sentence_end(line) for _, line in turns]
    # Where statements seldom end in a full stop, as in Korean, every turn ends a passage.
    is_statement = [not line.endswith(("?", "!", "？", "！", "…", "..")) for _, line in turns]
    is_punctuated = 4 * sum(compress(is_ended, is_statement)) > sum(is_statement)
    passages, pieces = [], []
    for (speaker, line), is_last, (next_speaker, _) in zip(
        turns, is_ended, [*turns[1:], (None, "")], strict=False
    ):
        pieces.append(line)
        if is_last or not is_punctuated or speaker != next_speaker:
            passages.append((speaker, " ".join(pieces)))
            pieces = []
    return passages, sound_count


def _is_flash(cue: Cue) -> bool:
    """Return True if `cue` is shown too briefly to be read."""
    if cue.timing is None:
        return False
    start, end = map(_parse_seconds, cue.timing)
    return end - start < _MAX_FLASH_SECONDS


def _parse_seconds(timestamp: str) -> float:
    fields = reversed(timestamp.replace(",", ".").split(":")[-3:])
    return sum(float(field or 0) * 60**index for index, field in enumerate(fields))
