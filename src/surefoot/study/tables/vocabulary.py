"""The words whose meaning no layout can show: directions, yes and no, and units of time.

The names of rows are here too. They only add to the evidence of a row's own cells.
"""

import re
import unicodedata
from functools import lru_cache

from surefoot.study.tables.cells import MONEY, PLAIN_SIGNS, folded, tidy


def plain(cell: object) -> str:
    """Lower case without accents, as the patterns here are written."""
    text = unicodedata.normalize("NFD", folded(cell)).translate(PLAIN_SIGNS | {0x131: "i"})
    return re.sub("[\u0300-\u036f]", "", text)


def _words(text: str) -> re.Pattern[str]:
    """A pattern for any of the words, in which `_` is a space and `*` any letters."""
    return re.compile(plain(text).replace(" ", "|").replace("_", "[ _-]?").replace("*", r"\w*"))


_DIRECTIONS = {
    "min": _words(
        "min minim* mín мин миним* мін 最小化? ↓ ⬇\ufe0f? ▼ - -ve negati[vf]* low lower "
        "smaller less (lower|less|smaller|low|fewer)_(is_|the_|=_)?(better|best) non_?benefi* "
        "costs? kosten coûts? costos? costes? custos? koszt* náklad* kostnad* költség biaya "
        "maliyet loss destymulanta затрат* 成本型? コスト 비용"
    ),
    "max": _words(
        r"max maxim* massim* maks maks[iy]m* макс максим* 最大化? ↑ ⬆\ufe0f? ▲ \+ \+ve positi[vf]* "
        "high higher larger more "
        "(higher|more|larger|bigger|high|greater)_(is_|the_|=_)?(better|best) "
        "benefi* gain profit nutzen ertrag baten zysk* korzyś* výnos* přínos nytta haszon manfaat "
        "keuntungan fayda ganancia stymulanta выгод* 效益型? 便益 편익"
    ),
}
# In a heading these tell what is counted, as in `Profit (loss)` or `Salary (lower)`.
_NO_TAG = _words(
    "loss gain profit low(er)? high(er)? smaller larger less more negati* positi* m(in|ax)imum"
)
_TAG = re.compile(
    r"[(\[{](?:([^()\[\]{}]*)[,;] ?)?([^()\[\]{},;]+)[)\]}]|([↑↓▲▼⬆⬇])|(?:->|→) ?(\w+)$"
)
_MINUTES = _words("min мин")
_CODE = re.compile(r"^[a-z]{1,2}[ _]?\d+\b|\bcriteri\w+ ?\d+\b")
_PRICE = _words("prices? costs? fees? preis kosten prix coûts? precios? prezzo preços? cena koszt "
                "harga цена")  # fmt: skip
_DURATION = _words(
    "*times? duration life battery autonom* endurance range length *zeit *dauer temps durée tiempo "
    "duración tempo dura[tç]* *tijd *duur czas doba čas výdrž *tid *aika *idő süre* waktu durasi "
    "время *时间 *時間 *시간"
)


def direction_of(cell: object) -> str | None:
    """The direction that a cell such as `min`, `Benefit` or `↑` gives."""
    word = plain(cell).strip("()[]. ")
    return next((way for way, words in _DIRECTIONS.items() if words.fullmatch(word)), None)


_DEGREES = _words("low(er)? high(er)? smaller larger less more")
_GOOD = _words("best better good prefer* desir* ideal want* aim target")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", plain(text))


def direction_in_row(cell: object, label: str) -> str | None:
    """Under another name than Goal or Best, `high` may be an importance or the worst case."""
    words = words_of(label)
    told = (
        not words or named_role(label) == ("directions", True) or any(map(_GOOD.fullmatch, words))
    )
    return direction_of(cell) if told or not _DEGREES.fullmatch(plain(cell)) else None


def signs_are_usual(label: str) -> bool:
    """Whether 1 is for "max" in a row of that name, unlike in `Is a cost` or `1 = min`."""
    ways = list(filter(None, map(direction_of, words_of(label))))
    if ways and (sign := re.search(r"(-?)1\b", plain(label))):
        return (ways[0] == "min") == bool(sign[1])
    return set(ways) != {"min"}


def may_be_minutes(cell: object, heading: str) -> bool:
    is_min = _MINUTES.fullmatch(plain(cell).strip("()[]. "))
    priced = any(map(_PRICE.fullmatch, words_of(heading))) or re.search(MONEY, heading)
    return bool(is_min) and not (priced or _CODE.search(plain(heading)))


def may_be_statistic(heading: str) -> bool:
    """`Noise (max)` may be the loudest noise, of which less is better."""
    return _tag(heading)[0] in ("min", "max") and not _CODE.search(plain(heading))


def tagged_directions(headings: list[str]) -> list[str | None]:
    """The direction in each heading's tag, as in `C1 (min)` or `Speed ↑`.

    `(min)` also stands for minutes and `[-]` for no unit, so these need a `(max)` or a `[+]`
    beside them. On a duration, `(min)` also needs another `(min)`, and tags on all the headings
    after the first. `Heat (min)` beside `Heat (max)` are two statistics.
    """
    tags = [_tag(heading) for heading in headings]
    stems = [_TAG.sub("", plain(heading)).strip() for heading in headings]
    ways = [
        direction_of(tag) if tag and stems.count(stem) == 1 else None
        for (tag, _), stem in zip(tags, stems, strict=True)
    ]
    units = any(not way and is_unit(tag) for (tag, _), way in zip(tags, ways, strict=True))
    gains = [tag for (tag, _), way in zip(tags, ways, strict=True) if way == "max" and not units]
    timed = {own for own in headings if any(map(_DURATION.fullmatch, words_of(own)))}
    others = {way for own, way in zip(headings, ways, strict=True) if own not in timed}
    habit = all(ways[1:]) and "min" in others

    def counts(heading: str, tag: str, beside_unit: bool) -> bool:
        paired = any(gain.isalpha() == tag.isalpha() for gain in gains)
        paired &= habit or heading not in timed or tag == "-"
        return paired or beside_unit or not (tag == "-" or may_be_minutes(tag, heading))

    return [
        way if counts(own, *tag) else None
        for own, tag, way in zip(headings, tags, ways, strict=True)
    ]


def _tag(heading: str) -> tuple[str, bool]:
    """The last thing in brackets, and whether a unit comes with it."""
    found = list(_TAG.finditer(plain(heading)))
    tag = next(filter(None, found[-1].groups()[1:])).strip() if found else ""
    return (
        ("", False)
        if _NO_TAG.fullmatch(tag)
        else (tag, len(found) > 1 or bool(tag and found[0][1]))
    )


_YES = _words(
    "yes y true ja oui sí sim tak ano igen evet ya kyllä да wahr vrai 是 はい ✓ ✔\ufe0f? ✅"
)
_NO = _words("no n false nein nee nej nei non não nie ne nem hayir tidak ei нет falsch faux 否 "
             "いいえ ✗ ✘ ❌")  # fmt: skip


def yes_or_no(cell: object) -> bool | None:
    word = plain(cell)
    return True if _YES.fullmatch(word) else False if _NO.fullmatch(word) else None


# Months have no fixed length, so they convert only into years.
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
MONTHS = {"months": 1, "years": 12}
_TIMES = {
    "seconds": _words("s secs? seconds? secondes? sek* seg segundos? сек* 秒"),
    "minutes": _words("mins? minut* мин* 分钟?"),
    "hours": _words("h hrs? hours? std stunden? heures? horas? or[ae] uur godz* hod* jam ч час* "
                    "小时 時間"),
    "days": _words("d days? tag tagen? jours? días? giorn[oi] dag dagen dzień dni den dny dnů "
                   "hari gün день дн* 天 日"),
    "weeks": _words("wks? weeks? wochen? semaines? semanas? settiman[ae] weken tydzień tygod* "
                    "týd* minggu недел* 周"),
    "months": _words("mos? mths? months? monat* mois mes meses mes[ei] maand* miesi* měsíc* bulan "
                     "месяц* 个月"),
    "years": _words("y yrs? years? jahr* ans? años? ann[oi] jaar rok* lata? let tahun год* лет"),
}  # fmt: skip


def time_unit(unit: str) -> str | None:
    word = plain(unit).rstrip(".")
    return next((name for name, words in _TIMES.items() if words.fullmatch(word)), None)


_UNITS = _words(
    "[kmc]?m[23]? [km]?g t [kmg]?wh? [kmgt]b [kmg]?hz m?l m?ah db[a]? hp ps nm lbs? ft in mi mpg "
    "mph ms rpm ppm °[cf]? % pts? points? punkte pkt puntos body score stars? rating count pcs "
    r"euros? dollars? index [km]€ [01]-\d+ [\w€$£%]{1,8}/[\w.]{1,8}(_\w+)?"
)


def is_unit(cell: object) -> bool:
    """Whether the cell is one of the commonest units, or stands in brackets as units do."""
    text = tidy(cell)
    inner = text.strip("()[] ")
    known = re.fullmatch(MONEY, inner, re.I) or _UNITS.fullmatch(plain(inner)) or time_unit(inner)
    return bool(inner and (known or text[0] + text[-1] in ("()", "[]")))


_ROW_NAMES = {
    "weights": _words(
        "weight(s|ing|ings|age)? wt importan[ctz]* *gewicht* wichtigkeit poids "
        "pond[eé]r* pesos? pesi wag[ai] váh[ay] bobot ağirli* vikt* vægt* vekt* paino* súly* "
        "weging* веса? вага важность βάρ* 权重 權重 重み 가중치 trọng وزن"
    ),
    "indifference": _words("indif* ind obojętno* nierozróżnial* równoważno* безразлич*"),
    "preference": _words("pr[eä]f[eé]ren* pref предпочт*"),
    "veto": _words("[vw]et[oa] вето"),
    "thresholds": _words("thresholds? seuils? *schwelle* umbral* sogli[ae] limiar* próg progi "
                         "práh drempel* ambang eşik порог* 阈值"),
    "directions": _words(
        "directions? types? typ tipo tipe jenis sense sens sentido objectives? goals? impacts? "
        "optimi* polarity signs? richtung* ziel kierunek směr dirección direção direzione verso "
        "yön* тип направлени* 方向 类型 min_?/_?max max_?/_?min minmax"
    ),
}  # fmt: skip
_LETTERS = {"q": "indifference", "p": "preference", "v": "veto", "w": "weights"}
# Rows of weights are called so, but entries are too.
_WEIGHTY = _words(
    "prio priorit* priorytet* prioridad* приоритет* important wichtig significan* relevan[cz]* "
    "co[eé]f* koef* коэффициент* fa[ck]tor multiplier"
)
# Entries that are small or nil in every column for a reason.
BASELINE = _words(
    "free basic none nothing do_nothing no_\\w+ status_quo baseline base_case current existing "
    "as_is bau business_as_usual gratis gratuit kostenlos ist_zustand nullvariante"
)
BOUND = _words(
    r"(max|min|maxim*|minim*|best|worst)\.?_(scores?|points?|marks?|values?|possible|punkt*) "
    "(punt*|note|nota|skor|nilai)_(ma[xk]s?im*|massim*|max) (maxim*|massim*)_punt* höchstpunkt* "
    "(anti|positive|negative)?_ideal(_solution|_point|_best|_worst)? nadir out_of"
)
# Rows of aims are called so, but entries are too.
AIM = _words(
    "targets? requirements? required limits? benchmark reference optim(al|um) soll(wert)? cible "
    "zielwert grenzwert référence referencia"
)
UNITS_ROW = _words(
    "units? uom einheit* unités? unidad* unità eenheid jednostk* jednotk* satuan birim единиц* "
    "单位 scale skala échelle escala"
)
CRITERION = _words(
    "crit[eé]r* [kc]r[iy]t[eé]r* attribut* atribut* indicator* indicador* indikator* features? "
    "metrics? factors? merkmal* specs? specifications? критери* показател* 指标 准则 基準"
)
_FILLER = _words(r"of de des du der di del in the relative values? normali[sz]ed \w{1,2} \d+")


@lru_cache(maxsize=1024)
def named_role(label: str) -> tuple[str | None, bool]:
    """What a row's name calls it, and whether the name says nothing else."""
    text = plain(label)
    if letter := re.fullmatch(r"([qpvw])[ _]?[ijk]?(?: ?\((.*)\))?", text):
        return named_role(letter[2]) if letter[2] else (_LETTERS[letter[1]], False)
    words = re.findall(r"min ?/ ?max|max ?/ ?min|[^\W_]+", re.sub(r"\(.*?\)", " ", text))
    for role, names in _ROW_NAMES.items():
        if any(map(names.fullmatch, words)):
            known = (*_ROW_NAMES.values(), CRITERION, _FILLER)
            lettered = (_LETTERS[w] for w in words if w in _LETTERS and role == "thresholds")
            only = all(any(each.fullmatch(word) for each in known) for word in words)
            return next(lettered, role), only
    return None, False


def sounds_like_weights(label: str) -> bool:
    return any(map(_WEIGHTY.fullmatch, words_of(label)))


# In the singular these tell when, and in the plural how long.
DATE_PART = _words(
    "dates? datum fecha дата 日期 日付 timestamp year yr jahr année año anno rok год quarter "
    "month mo monat mes mese miesiąc měsíc месяц week weekday wk cw woche kalenderwoche semaine "
    "semana settimana tydzień týden vecka uge uke viikko hafta неделя 周 週 day dy doy jour día "
    "dzień hour stunde heure hora"
)
# Beside each other, these are the parts of a date. Alone, mm is a length.
DATE_CODE = _words("y{2,4} m[mn] dd hh")
# These may head a quantity as well, such as kilowatts.
CALENDAR = _words("data time periods? mois kw tag hr")
IDENTIFIER = _words("id ids no nr num number index code key scenario sample row record # n° № lp")
