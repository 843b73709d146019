"""A dialog of pages to read: help, and the inspector."""

from collections.abc import Callable, Mapping, Sequence

from textual.app import ComposeResult

from minichat.core.language import tr, translated
from minichat.core.text import one_line
from minichat.render.layout import BLANK, page_tabs, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Section
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.widgets.pane import Pane


class Reader(Dialog[None]):
    """`actions` are keys, each with its verb and a function of the page that is open."""

    def __init__(
        self,
        title: str,
        pages: Mapping[str, Sequence[Section]],
        actions: Mapping[str, tuple[str, Callable[[str], object]]] = {},
    ) -> None:
        keys = [("←→", tr("page")), ("↑↓", tr("scroll")), ("/", tr("find"))]
        keys += [(key, verb) for key, (verb, _) in actions.items()]
        super().__init__(title, [*keys, ("Esc", tr("close"))], "large")
        self._pages = pages
        self._actions = actions
        self._open = next(iter(pages))
        self.pane = self._pane = Pane()
        self._pane.margin = " "
        self._pane.show(pages[self._open], from_top=True)

    def body(self) -> ComposeResult:
        yield self._pane

    def head_rows(self, width: int) -> Sequence[Row]:
        tabs = page_tabs(self._pages, self._open)
        return [
            spread([Span(one_line(translated(self.heading)), "bold")], tabs, width),
            BLANK,
        ]

    def clicked(self, label: str) -> None:
        if label.startswith("#"):
            self._turn_to(list(self._pages)[int(label[1:])])
        else:
            super().clicked(label)

    def _turn_to(self, name: str) -> None:
        self._open = name
        self._pane.dismiss()
        self._pane.show(self._pages[name], from_top=True)
        self.head.update()

    async def own_key(self, key: str, text: str) -> bool:
        step = {"right": 1, "tab": 1, "left": -1, "shift+tab": -1}.get(key)
        if step:
            names = list(self._pages)
            self._turn_to(names[(names.index(self._open) + step) % len(names)])
        elif text in self._actions:
            _, run = self._actions[text]
            run(self._open)
        else:
            return False
        return True
