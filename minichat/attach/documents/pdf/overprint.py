"""Mending text that is drawn in overlapping pieces, such as "19" and then a point between them.

Printer drivers do that at the edges of shading, and the order of the file then makes 1.9 into 19.
"""

from minichat.attach.documents.pdf.lines import HIDDEN
from minichat.attach.documents.pdf.runs import PageText, Run


def without_overprint(text: PageText, runs: list[Run]) -> list[Run]:
    groups: list[list[Run]] = []
    for run in runs:
        if groups and (_overlap(groups[-1][0], run) or _overlap(groups[-1][-1], run)):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [run for group in groups for run in _merged(text, group)]


def _overlap(before: Run, run: Run) -> bool:
    margin = 0.1 * run.size
    if abs(run.baseline - before.baseline) > margin or run.angle or before.angle:
        return False
    is_inside = run.left < before.right - 2 * margin and run.right > before.left + margin
    return is_inside and HIDDEN not in (run.text, before.text)


def _merged(text: PageText, group: list[Run]) -> list[Run]:
    """One run with its letters from left to right, unless different ones lie on each other."""
    # In other scripts, marks belong on their letters and the text may run leftward.
    if len(group) == 1 or not all(run.text.isascii() for run in group):
        return group
    places = (index for run in group for index in range(run.start, run.end))
    letters = [(text.box(at), text.characters[at]) for at in places if text.characters[at] != " "]
    letters.sort(key=lambda letter: letter[0].left)
    first, (before, merged) = group[0], letters[0]
    for box, letter in letters[1:]:
        if box.middle[0] < before.right:
            if letter != merged[-1]:
                return group
            continue
        if box.left - before.right > 0.15 * first.size:
            merged += " "
        merged += letter
        before = box
    return [
        first._replace(text=merged, end=group[-1].end, left=letters[0][0].left, right=before.right)
    ]
