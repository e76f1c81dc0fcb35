"""What the words beside a formula do to it. A dollar stands for a formula among them.

Only words that are known to give a reason or a name leave a step as it stands.
"""

from __future__ import annotations

import re

CONDITION = re.compile(r"(for( all| every| any| each)?|if|when(ever)?|provided( that)?)( ?\$)?")
JOINING = re.compile(r"and|so|hence|thus|and (so|hence|thus)|therefore")
REASON = re.compile(
    r"(by(?! (choos|sett|tak|pick)ing)|since|because|b/c|from(?! (some|then|now))|using|due to|via|see|cf)\b"
    r"|as\b(?=[ $]*(\W*$|is\b|are\b)| (desired|claimed|required|needed|stated|shown|in|above|before)\b)"
)
QUALIFYING = re.compile(
    r"\b(if|when\w*|provided|unless|assuming|a\.[se]|w\.? ?h?\.?p|probability|for some|large|small|almost"
    r"|eventually|as (long|soon) as|not hold|impossible|false|absurd|contradict\w*|approx\w*|asymptotically"
    r"|in (the limit|expectation|distribution|law)|on average|up to|to \w+.order)\b"
)
LIMITING = re.compile(
    r"^\W*(iff|for|where|with|s\.? ?t|such|subject|otherwise|assume|suppos\w*|given|or|not|on|only|in case"
    rf"|case|under|else|at)\b|{QUALIFYING.pattern}|\b(implies|equivalent to|iff)\W*$"
    r"|\b(even|odd|mod(ulo)?|integer|prime|(non-?)?(positive|negative|zero|singular)|invertible|symmetric)\W*$"
)
LEADING_ON = re.compile(
    r"(or|if|when(ever)?|where|unless|provided( that)?|assum(e|ing)|suppos\w*|given|then|iff|if and only if"
    r"|(which )?(implies|is equivalent to))"
)
NOTE = re.compile(r"[(\[](?!reference\)).*\b(?!term|part)[a-z]{4}.*[)\]]")
CONSTRAINED = re.compile(r"\W*(s\.? ?t|subject|such that)\b", re.IGNORECASE)
WORDS = re.compile(
    r"and|or|if|for|when|where|with|so|as|by|since|hence|thus|then|otherwise|whenever|provided"
)
_LABEL = re.compile(r"([ivx]+|[a-z]?[\d.]*[a-z]?|\\[a-z]+|reference)\W*")
_GROUND = re.compile(
    r"\b((in)?equalit|identit|lemma|theorem|thm|prop|corollar|def|assumption|hypothes|eq|fact|claim|rule"
    r"|update|step|formula|law|bound|convex|concav|smooth|lipschitz|linear|symmetry|monoton|optimality"
    r"|unbiased|independence|continuity|orthogonality|co-?coerciv|expan[ds]|rearrang|telescop|simplif"
    r"|substitut|cancel|collect|factor|algebra|square|series|sum\b|triangle|tower|induction|descent|term"
    r"|\w+ness\b|\w+tivity)"
)
_PREPOSITION = re.compile(
    r"\b(in|on|for|at|under|after|before|until|except|near|outside|inside|within|without|modulo|only|case)\b"
)


def is_harmless(text: str) -> bool:
    """Whether a remark is a label, a name such as Jensen, or a ground such as convexity."""
    text = re.sub(r"\\(emph|text\w+|mbox) |[{}]", "", text).strip(" ()[],.:;~$")
    lower, words = text.lower(), re.findall(r"[^\W\d][\w']*", re.sub(r"\\\W", "", text))
    if QUALIFYING.search(lower):
        return False
    if REASON.match(lower) or _LABEL.fullmatch(lower):
        return True
    if LIMITING.search(lower) or _PREPOSITION.search(lower):
        return False
    named = all(word == "and" or (word[0].isupper() and not word.endswith("ly")) for word in words)
    return named or bool(_GROUND.search(lower))
