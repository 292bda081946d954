"""Which column holds what, going by the names that people and data sets give them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cmqr.support.errors import CmqrError

POSITIONS = (
    "answer_from_0 answer_from_1 answer_idx answer_index answer_letter answer_key answer_id "
    "answer_number correct_idx correct_index correct_answer_idx correct_answer_index "
    "correct_answer_id correct_choice_idx correct_letter label_idx label_index"
)
"""Answer columns that point at an option."""
NAMES = {
    "video": "video gif_name vid_filename video_filename video_file video_path video_name vid_name "
    "clip_name video_id clip_id youtube_id video_uid clip_uid filename file filepath clip vid "
    "path image image_name image_file image_path image_id img vid_id video_idx",
    "question": "question q_body question_text questions q query prompt",
    "answer": "answer answer_text multiple_choice_answer correct_answer right_answer gt_answer "
    f"ground_truth gt correct_option correct_choice ans {POSITIONS} correct solution "
    "label target a",
    "answers": "answers accepted_answers correct_answers acceptable_answers gt_answers",
    "options": "options choices candidates answer_options answer_choices candidate_answers "
    "multiple_choices alternatives multi_choice mc_options answer_candidates opts option",
    "id": "id question_id qid q_uid record_id uid question_idx",
    "type": "type question_type q_type answer_type category task_type",
    "start": "start start_time start_s start_sec start_secs start_seconds start_time_s time_start "
    "begin from",
    "end": "end end_time end_s end_sec end_secs end_seconds end_time_s time_end stop to",
    "span": "span time_range range time_span",
    "quarters": "quarters",
}
"""For each role, its names from the likeliest down. Letter case and separators do not count."""
OPTION = re.compile(
    r"(a|o|op|opt|option|choice|candidate|alternative|ans|answer|answerchoice|answeroption|)"
    r"(\d{1,2}|[a-z])"
)
ROW_NUMBERS = re.compile(r"|unnamed_\d+|index_level_\d+")
"""What pandas adds when it saves a table."""

_ROLES = {
    name.replace("_", ""): (role, rank)
    for role, names in NAMES.items()
    for rank, name in enumerate(names.split())
}


@dataclass(frozen=True)
class Columns:
    roles: dict[str, str]
    """The column of each role that has one."""
    option_columns: tuple[str, ...]
    """One for each option, in order, where the options are not in one cell."""
    unknown: tuple[str, ...]

    @classmethod
    def among(cls, names: Iterable[str]) -> Columns:
        names = [name for name in names if not ROW_NUMBERS.fullmatch(name)]
        series = _option_columns(names)
        known = [name for name in names if _squashed(name) in _ROLES and name not in series]
        roles: dict[str, str] = {}
        for name in sorted(known, key=lambda name: _ROLES[_squashed(name)][1]):
            roles.setdefault(_ROLES[_squashed(name)][0], name)
        if (roles.get("start") == "from") != (roles.get("end") == "to"):
            roles = {role: name for role, name in roles.items() if name not in ("from", "to")}
        if "options" in roles:
            series = ()
        used = {*roles.values(), *series}
        return cls(roles, series, tuple(name for name in names if name not in used))

    def __getitem__(self, role: str) -> str:
        """A role with no column gets a name that no column has, and so only empty cells."""
        return self.roles.get(role) or f" {role}"

    @cached_property
    def has_times(self) -> bool:
        return not self.roles.keys().isdisjoint(("start", "end", "span"))

    @property
    def has_answer(self) -> bool:
        return "answer" in self.roles or "answers" in self.roles

    @property
    def answer_is_text(self) -> bool:
        return _squashed(self["answer"]) == "answertext"

    @cached_property
    def answer_is_position(self) -> bool:
        return _squashed(self["answer"]) in _squashed(POSITIONS).split()

    @property
    def stated_first(self) -> int | None:
        """The number of the first option, if the answer's column says it."""
        return {"answerfrom0": 0, "answerfrom1": 1}.get(_squashed(self["answer"]))

    @property
    def implied_first(self) -> int | None:
        """The same, from other columns. TGIF-QA counts from 0, though its first option is `a1`."""
        first = _squashed(self.option_columns[0]) if self.option_columns else ""
        if first.endswith("0") or self["video"] == "gif_name":
            return 0
        return 1 if first.endswith("1") and first != "a1" else None

    def check(self, file: str) -> None:
        missing = [role for role in ("video", "question") if role not in self.roles]
        if missing := missing + ["answer"] * (not self.has_answer):
            others = f"; it has {quoted(self.unknown)}" if self.unknown else ""
            raise CmqrError(
                f"{file} needs a column named {' and one named '.join(missing)}{others}."
            )


def fit(names: list[str]) -> int:
    """How much some names look like the header of a question file, or of one of a pair."""
    roles = {_ROLES[name][0] for name in map(_squashed, names) if name in _ROLES}
    main = len(roles & {"video", "question"}) + bool(roles & {"answer", "answers"})
    score = 2 * main + ("id" in roles)
    return score if score >= 3 else 0


def quoted(names: tuple[str, ...], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"“{name[:40]}”" for name in names[:most]) + more


def _squashed(name: str) -> str:
    return name.replace("_", "")


def _option_columns(names: list[str]) -> tuple[str, ...]:
    """The longest run of names such as `a0, a1`, `option 1, option 2` or `A, B`."""
    series: dict[tuple[str, bool], dict[int, str]] = defaultdict(dict)
    for name in names:
        if match := OPTION.fullmatch(_squashed(name)):
            numbered = match[2].isdecimal()
            series[match[1], numbered][int(match[2]) if numbered else ord(match[2]) - 96] = name
    runs: list[tuple[str, ...]] = [()]
    for members in series.values():
        first = last = 0 if 0 in members else 1
        while last in members:
            last += 1
        if last - first >= 2:
            runs.append(tuple(members[number] for number in range(first, last)))
    return max(runs, key=len)
