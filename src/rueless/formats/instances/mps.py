"""MPS, fixed or free, rewritten in the one free form that HiGHS reads without guessing."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted

_ROW_SECTIONS = ("ROWS", "LAZYCONS", "USERCUTS")
_SENSE_SECTIONS = ("OBJSENSE", "OBJSENS", "OBJSEN")
_SECTIONS = ("NAME", *_SENSE_SECTIONS, "OBJNAME", *_ROW_SECTIONS, "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA")
_SENSE = re.compile(r"(MAX|MIN)(IMI[SZ]E|IMUM|IMI[SZ]ATION)?")
_OTHER_MODELS = ("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX", "CSECTION", "SOS", "SETS", "INDICATORS", "GENCONS")
_FIELDS = (slice(4, 12), slice(14, 22), slice(24, 36), slice(39, 47), slice(49, 61))
_COMMENT = re.compile(r"\s\$(\s.*)?$")


class MpsRewriter:
    """Checks an MPS file's lines, and rewrites them for HiGHS.

    Rows and columns get plain numbered names, so that a space or a keyword in one cannot mislead the parser.
    """

    def __init__(self, path: Path) -> None:
        self.names: dict[str, str] = {}
        self.notes: list[str] = []
        self._path, self._line, self._objective, self._sense = path, 0, "", ""
        self._is_commented_max = False
        self._rows: dict[str, str] = {}
        self._columns: dict[str, str] = {}
        self._sets: dict[str, str] = {}
        self._unbounded: set[str] = set()
        self._wholes: set[str] = set()
        self._semis: set[str] = set()
        self._is_whole = self._has_objective = False

    @property
    def maximises(self) -> bool:
        return self._sense == "MAX" if self._sense else self._is_commented_max

    @property
    def semi_integers(self) -> list[int]:
        """The columns marked both as integers and as semi-continuous, of which HiGHS keeps only the later mark."""
        both = self._wholes & self._semis
        return [column for column, name in enumerate(self._columns) if name in both]

    def rewritten(self, lines: Iterable[str]) -> Iterator[str]:
        section = ""
        for self._line, line in enumerate(lines, start=1):
            self._is_commented_max |= line.rstrip().upper() == "*SENSE:MAXIMIZE"
            if line.startswith("*") or not (words := (line := _COMMENT.sub("", line.rstrip())).split()):
                continue
            keyword, is_outdented = words[0].upper(), not line[0].isspace()
            if section == "ENDATA":
                # Only priorities for branching may follow, and they change no answer.
                if keyword == "IMPORTANCES":
                    break
                raise self._error(f"{quoted(line.strip())} follows ENDATA. Move it before that line, or delete it")
            if is_outdented and keyword in _OTHER_MODELS and len(words) < 3:
                raise self._error(f"the section {keyword} is not read. Give a model with only linear terms and rows")
            may_be_name = section == "OBJNAME" and not (is_outdented or self._objective)
            if keyword in _SECTIONS and not may_be_name and (len(words) == 1 or not self._rows):
                section, words = keyword, [] if keyword == "NAME" else words[1:]
                if section in ("ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA"):
                    yield section
            if words:
                yield from self._entries(section, words, line)
        if section != "ENDATA":
            raise InputError(f"{self._path}: the file ends without ENDATA. Check that it is not cut short.")
        if self._objective and not self._has_objective:
            raise InputError(f"{self._path}: OBJNAME is {quoted(self._objective)}, but no N row has that name.")
        if self._unbounded:
            self.notes.append("An integer variable with no bound is taken as 0 or 1.")
        if self._is_commented_max and not self._sense:
            self.notes.append("It maximises, as its comment *SENSE says.")
        if free := [name for name, plain in self._rows.items() if not plain]:
            self.notes.append(f"The objective is {quoted(self._objective)}. Other N rows are left out: {listed(free)}.")

    def _entries(self, section: str, words: list[str], line: str) -> Iterator[str]:
        if section in _SENSE_SECTIONS:
            if not (sense := _SENSE.fullmatch(" ".join(words).upper())) or self._sense not in ("", sense[1]):
                raise self._error(f"{section} takes one word, MAX or MIN, but {quoted(line.strip())} is in it")
            self._sense = sense[1]
        elif section == "OBJNAME":
            if self._objective not in ("", name := " ".join(words)):
                raise self._error(f"the objective is already {quoted(self._objective)}. Give one OBJNAME, before ROWS")
            self._objective = name
        elif len(words) == 1 or section in ("", "NAME", "ENDATA"):
            raise self._error(f"{quoted(line.strip())} is neither a section that is read nor a whole entry")
        elif section in _ROW_SECTIONS:
            yield from self._row(words[0].upper(), " ".join(words[1:]))
        elif section == "BOUNDS":
            yield from self._bound(words, line)
        elif words[-1].upper() in ("'INTORG'", "'INTEND'"):
            self._is_whole = words[-1].upper() == "'INTORG'"
            yield f" M 'MARKER' {words[-1].upper()}"
        else:
            yield from self._coefficients(section, words, line)

    def _row(self, kind: str, name: str) -> Iterator[str]:
        if kind not in ("N", "L", "G", "E") or name in self._rows:
            raise self._error(f"a row is N, L, G or E and a name of its own, not {quoted(f'{kind} {name}')}")
        if kind == "N" and (self._objective or name) != name:
            self._rows[name] = ""
            return
        if kind == "N":
            self._objective, self._has_objective = name, True
        self._rows[name] = plain = self._plain(name)
        yield f" {kind} {plain}"

    def _coefficients(self, section: str, words: list[str], line: str) -> Iterator[str]:
        fields = [" ".join(line[field].split()) for field in _FIELDS]
        if " ".join(fields).split() == words and fields[1] in self._rows and fields[2] and " " not in fields[2]:
            words = fields if fields[3] else fields[:3]
        owner, *pairs = words if len(words) % 2 or section == "COLUMNS" else ["", *words]
        if len(pairs) % 2:
            raise self._error(f"{quoted(line.strip())} must be a name, then rows that each have a number")
        if section == "COLUMNS" and owner not in self._columns:
            self._columns[owner] = self._plain(owner)
            if self._is_whole:
                self._unbounded.add(owner)
                self._wholes.add(owner)
            # A column exists even if its only entry is in a row that is left out.
            if not any(self._rows.get(row) for row in pairs[::2]):
                yield f" {self._columns[owner]} {next(filter(None, self._rows.values()), '')} 0"
        plain = self._columns[owner] if section == "COLUMNS" else self._only_set(section, owner)
        for row, value in zip(pairs[::2], pairs[1::2], strict=True):
            if row not in self._rows:
                raise self._error(f"there is no row {quoted(row)}. Check its spelling against ROWS")
            if self._rows[row]:
                yield f" {plain} {self._rows[row]} {self._number(value)}"

    def _bound(self, words: list[str], line: str) -> Iterator[str]:
        kind, rest = words[0].upper(), words[1:]
        fields = [" ".join(line[field].split()) for field in _FIELDS[:3]]
        if " ".join(fields).split() == rest and fields[1] in self._columns:
            rest = fields if fields[2] else fields[:2]
        has_value = kind not in ("FR", "MI", "PL", "BV")
        if len(rest) == 1 or (
            len(rest) == 2 and (has_value or rest[1] not in self._columns) and rest[0] in self._columns
        ):
            rest = ["", *rest]
        if rest[1] not in self._columns:
            raise self._error(f"there is no column {quoted(rest[1])}. Check its spelling against COLUMNS")
        if len(rest) > 3 or (has_value and len(rest) < 3):
            raise self._error(f"the bound {kind} on {quoted(rest[1])} needs {'one' if has_value else 'no'} number")
        if kind in ("LI", "UI", "BV", "SI"):
            self._wholes.add(rest[1])
        if kind in ("SC", "SI"):
            self._semis.add(rest[1])
        self._unbounded.discard(rest[1])
        value = self._number(rest[2]) if has_value else ""
        yield f" {kind} {self._only_set('BOUNDS', rest[0])} {self._columns[rest[1]]} {value}"

    def _only_set(self, section: str, name: str) -> str:
        """Refuse a second set in a section, since some solvers skip it and some merge it."""
        if (first := self._sets.setdefault(section, name)) != name:
            raise self._error(f"{section} has two sets, {quoted(first)} and {quoted(name)}. Keep one, under one name")
        return "SET"

    def _plain(self, name: str) -> str:
        plain = f"n_{len(self.names)}_"
        self.names[plain] = name
        return plain

    def _number(self, word: str) -> str:
        try:
            if (value := float(word.lower().replace("d", "e"))) == value:
                return repr(value)
        except ValueError:
            pass
        raise self._error(f"{quoted(word)} is not a number. Write numbers as 1234.5")

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._path}, line {self._line}: {cause}.")
