"""A seeded random walk of edits, lessons, deletions, tabs and restarts, against a state model."""

import os
import random
import re
from copy import copy
from dataclasses import dataclass, field, replace

import pytest

from playground.settings import Settings
from tests.browser.assertions import expect
from tests.browser.harness import RestartableServer, Visitor
from tests.browser.test_deletion import close_tab, delete_text, dump_storage, read_lesson_link

SEED_COUNT = int(os.environ.get("PLAYGROUND_TEST_WALKS", 2))


@dataclass(frozen=True)
class ExpectedState:
    text: str = ""
    order: int | None = None
    """`None` while the order is automatic."""
    lesson: tuple = ()
    """The text of each part of the draft lesson; "" for an example."""

    def remove_text(self, text):
        lesson = tuple("" if part == text else part for part in self.lesson)
        return replace(self, text="" if self.text == text else self.text, lesson=lesson)


def remove_text(expected, undo_history, text):
    """Return the settings and the undo history after `text` is deleted."""
    edits = [(before, after) for before, after in undo_history if before.text != text]
    edits = [(before.remove_text(text), after.remove_text(text)) for before, after in edits]
    return expected.remove_text(text), [
        (before, after) for before, after in edits if before != after
    ]


@dataclass
class Tab:
    visitor: Visitor
    expected: ExpectedState
    undo_history: list = field(default_factory=list)
    is_blank: bool = True

    def load_state(self, stored_state):
        """Simulate a load: a tab without settings adopts `stored_state`, the last one saved."""
        if self.is_blank and stored_state:
            self.expected, self.undo_history = stored_state
            self.is_blank = False


class Walk:
    """Random actions, each applied to the browser and to the model of the expected state."""

    def __init__(self, visitor, server, seed):
        self.server = server
        self.random, self.text_ids = random.Random(seed), iter(range(2, 1000))
        self.tabs = [Tab(visitor.open_page(), ExpectedState())]
        self.stored_state, self.texts, self.deleted_texts = None, set(), set()

    def run_step(self):
        tab = self.random.choice(self.tabs)
        action = self.random.choice(self.list_actions())
        print(action.__name__, "in tab", self.tabs.index(tab))
        tab.visitor.page.bring_to_front()
        action(tab)
        for open_tab in self.tabs:
            self.check_tab(open_tab)

    def list_actions(self):
        """Return the actions. Changing their order changes the walk of every seed."""
        return [
            self.add_lesson_part,
            self.select_saved_text,
            self.clear_data,
            self.delete_saved_text,
            self.drop_session,
            self.open_link,
            self.open_link_after_closed_tab,
            self.open_or_close_tab,
            self.paste_text,
            self.reload_page,
            self.restart_server,
            self.set_order,
            self.type_and_reload,
            self.undo_edit,
            self.upload_text,
        ]

    def check_tab(self, tab):
        textbox = tab.visitor.app.get_by_role("textbox", name="Your text")
        expect(textbox).to_have_value(tab.expected.text, timeout=30_000)
        order = tab.visitor.wait_until_idle().get_slider_input("Order (n)")
        expect(order).to_have_value(re.compile(str(tab.expected.order or "[1-3]")))
        title = tab.visitor.app.get_by_text("Saved texts (")
        expect(title).to_have_text([f"Saved texts ({len(self.texts)})"] if self.texts else [])
        storage = dump_storage(tab.visitor)
        assert not [text for text in self.deleted_texts if text in storage]

    def save_state(self, tab, previous):
        """Save the state of `tab`. If its lesson is unchanged, the stored lesson is kept."""
        keeps_lesson = self.stored_state and tab.expected.lesson == previous.lesson
        lesson = self.stored_state[0].lesson if keeps_lesson else tab.expected.lesson
        self.stored_state = replace(tab.expected, lesson=lesson), tab.undo_history

    def record_edit(self, tab, **values):
        tab.is_blank = False
        previous, tab.expected = tab.expected, replace(tab.expected, **values)
        tab.undo_history = [*tab.undo_history, (previous, tab.expected)][-10:]
        self.save_state(tab, previous)
        self.texts |= {tab.expected.text} - {""}

    def record_new_text(self, tab):
        self.record_edit(tab, text=f"text{next(self.text_ids)}x is here")
        return tab.expected.text

    def choose_new_order(self, tab):
        return self.random.choice([order for order in (4, 5, 6) if order != tab.expected.order])

    def set_order(self, tab):
        self.record_edit(tab, order=self.choose_new_order(tab))
        tab.visitor.set_slider("Order (n)", tab.expected.order)

    def paste_text(self, tab):
        tab.visitor.fill_textbox("Your text", self.record_new_text(tab))

    def type_and_reload(self, tab):
        tab.load_state(self.stored_state)
        tab.visitor.app.get_by_role("textbox", name="Your text").fill(self.record_new_text(tab))
        tab.visitor.reload_page()

    def upload_text(self, tab):
        text = self.record_new_text(tab)
        tab.visitor.upload_file(text.encode(), f"{text}.txt")

    def select_saved_text(self, tab):
        if other_texts := sorted(self.texts - {tab.expected.text}):
            self.record_edit(tab, text=self.random.choice(other_texts))
            tab.visitor.select_option("Corpus", tab.expected.text)

    def open_link(self, tab):
        tab.load_state(self.stored_state)
        self.record_edit(
            tab, text=f"text{next(self.text_ids)}x was sent", order=self.choose_new_order(tab)
        )
        settings = Settings().with_text(tab.expected.text)
        model = replace(settings.model, order=tab.expected.order)
        tab.visitor.open_page("corpus", replace(settings, model=model))

    def undo_edit(self, tab):
        if tab.undo_history:
            previous = tab.expected
            *tab.undo_history, (tab.expected, _) = tab.undo_history
            self.save_state(tab, previous)
            tab.visitor.click_button("Undo")

    def add_lesson_part(self, tab):
        self.record_edit(tab, lesson=(*tab.expected.lesson, tab.expected.text))
        tab.visitor.click_button("Share").click_button("Add to my lesson")
        self.check_lesson_link(tab)

    def check_lesson_link(self, tab):
        if tab.expected.lesson:
            parts = read_lesson_link(tab.visitor.switch_page("lessons")).settings.lesson.parts
            assert (
                tuple(part.experiment.source.text.content for part in parts) == tab.expected.lesson
            )
            tab.visitor.switch_page("corpus")

    def delete_saved_text(self, tab):
        """Delete a text with only one tab open, because two would save in an undefined order."""
        if not self.texts:
            return
        if len(self.tabs) > 1:
            self.open_or_close_tab(
                next(other_tab for other_tab in self.tabs if other_tab is not tab)
            )
        tab.load_state(self.stored_state)
        tab.visitor.reload_page()
        text = self.random.choice(sorted(self.texts & {*tab.expected.lesson} or self.texts))
        self.texts.remove(text)
        self.deleted_texts.add(text)
        delete_text(tab.visitor, text)
        previous = tab.expected
        self.stored_state = remove_text(*self.stored_state, text)
        tab.expected, tab.undo_history = remove_text(tab.expected, tab.undo_history, text)
        self.save_state(tab, previous)
        self.check_lesson_link(tab)

    def type_and_close_tab(self, tab):
        writer = copy(tab.visitor).open_tab().open_page()
        text = f"text{next(self.text_ids)}x is unsent"
        writer.app.get_by_role("textbox", name="Your text").fill(text)
        close_tab(writer)
        return text

    def open_link_after_closed_tab(self, tab):
        self.texts.add(self.type_and_close_tab(tab))
        self.open_link(tab)

    def reload_page(self, tab):
        tab.load_state(self.stored_state)
        tab.visitor.reload_page()

    def drop_session(self, tab):
        tab.visitor.reconnect_socket()

    def restart_server(self, tab):
        self.server.restart_server(*(open_tab.visitor for open_tab in self.tabs))

    def open_or_close_tab(self, tab):
        if len(self.tabs) == 1:
            self.tabs.append(Tab(copy(tab.visitor).open_tab().open_page(), ExpectedState()))
            self.tabs[-1].load_state(self.stored_state)
        else:
            self.tabs.remove(tab)
            tab.visitor.page.close()

    def clear_data(self, tab):
        if len(self.texts) > 3:
            self.deleted_texts |= {*self.texts, self.type_and_close_tab(tab)}
            tab.visitor.click_button("Clear my data").click_button("Clear texts and settings")
            self.stored_state, self.texts = None, set()
            for open_tab in self.tabs:
                open_tab.expected, open_tab.undo_history = ExpectedState(), []
                open_tab.is_blank = True


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_no_walk_loses_a_text_or_a_setting(new_visitor, seed):
    with RestartableServer() as server:
        walk = Walk(new_visitor(server.address), server, seed)
        for _ in range(24):
            walk.run_step()
        for tab in walk.tabs:
            tab.visitor.page.goto("about:blank")
