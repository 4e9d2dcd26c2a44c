"""What a column's name, or a value's wording, suggests about its meaning."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])|[\W_]+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def squash(name: str) -> str:
    """Letters and digits only, so that "T Stage " equals "t_stage"."""
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


def words(name: str) -> str:
    """Lower-case words without accents: "daysToDeath_2" gives "days to death 2"."""
    name = _ACCENT.sub("", unicodedata.normalize("NFD", name)).replace("\u0131", "i")
    return " ".join(_BREAK.sub(" ", name).casefold().split())


def _has(pattern: str) -> Callable[[str], bool]:
    """A test for whole words in the result of `words`."""
    search = re.compile(rf"\b(?:{pattern})\b").search
    return lambda text: search(text) is not None


_ENDPOINT = r"os|dfs|rfs|pfs|dss|dmfs|drfs|efs|bcss|pfi|dfi|idfs"
# What is run together with an endpoint's name, as in "dfsevent".
_JOINED = r"(?:event|evt|status|stat|cens(?:or|ored)?|flag|ind|time|days|months|years|yrs)"
# English first; then German, Spanish, Portuguese, French, Italian, Turkish, Dutch, Polish, Russian
# and Chinese, which has no spaces between its words.
_DEATH = (
    r"\w*death\w*|dead(?:status)?|died|deceased|mortality|vital(?: ?status|$)|fatal\w*|exitus"
    r"|(?:ver|ge)storben|tod|todes\w+|sterbe\w+|fallec\w+|muerte|defuncion|obito|morte|deces\w*"
    r"|decede\w*|olum|vefat|mortali(?:te|tat|dade?|ta)|dcd|decedut[oa]|dth\w*"
    r"|overleden|overlijden\w*|zgon\w*|смерт\w*|умер\w*|\w*死亡\w*"
)
_RETURN = (
    r"\w*recurr\w*|\w*recur|\w*relaps\w*|progress?(?:ion[e]?|ed|ao)|\w*progression\w*"
    r"|\w*re[cz]idi[vef]\w*|ruckfall|recaida|recorrencia|rechute|ripresa|nuks|wznow\w+|nawrot\w*"
    r"|рецидив\w*|прогрессир\w+|\w*复发\w*"
)
_SURVIVAL = (
    rf"surv|surviv\w*|\w+survival\w*|alive|living(?: status|$)|{_JOINED}?(?:{_ENDPOINT}){_JOINED}?"
    r"|\w*ue?berleb\w+|superviv\w+|sobrevi[dv]\w+|survie|sopravviv\w+|sag ?kalim\w*"
    r"|overleving\w*|przezyci\w+|выжива\w+|\w*生存\w*"
)
_FOLLOW_UP = (
    r"follow ?up\w*|(?<!5 )fu|fup|last (?:contact|seen|visit|known|news|status|review)"
    r"|nachbeobachtung\w*|beobachtungs(?:zeit|dauer)|seguimi?ento|suivi|takip|izlem"
    r"|letzter? kontakt|dernieres nouvelles|recul|ultim[oa] (?:contac?t+o|visita|control+o?)"
    r"|osservazione|laatste contact|obserwacji|наблюдени\w+|\w*随访\w*"
)
_DURATION = (
    r"time\w*|\w*time|days?|weeks?|wks|months?|mos?|mths|years?|yrs?|duration|length|period"
    r"|tagen?|monaten?|jahren?|dias|meses|anos|tiempo|tempo|jours|mois|duree|mesi|gun|ay|yil|suresi"
    r"|delai|maanden|dagen|czas|mies\w*|время|мес\w*|\w*时间"
)

_BARE_DURATION = re.compile(
    r"t|in|en|time|days|weeks|months|years|duration|zeit|tage|monate|tiempo|tempo|dias|meses|mesi"
    r"|delai|jours|mois|aval|sg|sle|slp|ssr|ssp"  # CDISC's value; OS and DFS in Spanish and French
)

says_survival = _has(rf"{_SURVIVAL}|cens\w*|cnsr|free|benign|healthy|normal|control|cured?")
says_follow_up = _has(_FOLLOW_UP)
says_event = _has(r"events?|fail\w*")
_says_date = _has(
    r"date\w*|\w*(?<!cau)(?<!candi)dates?|\w*(?:datum|dt)|do[bd]|birthday|fecha|tarihi?"
    r"|^data (?:d[aeio]|del|nas|diag)\w*"
)
_says_amount = _has(r"days|age|\w+ to date$")
says_duration = _has(_DURATION)
says_birth = _has(
    r"\w*birth\w*|brth\w*|dob|born|geb(?:urt\w*|oorte\w*|dat\w*)?|nac(?:imiento)?|nasc(?:imento|ita)?"
    r"|naiss(?:ance)?|dogum"
)
says_start = _has(
    r"\w*diagnos\w*|dx|surg\w*|op|\w*operat\w*|\w*ectomy|randomi\w+|entry|enrol\w*|baseline"
    r"|inclusion|c(?:h)?irurgi\w*|cirugia|intervento|tani|ameliyat"
)
_says_bad_event = _has(rf"{_DEATH}|{_RETURN}|dod")
_says_fate = _has(
    rf"{_DEATH}|recurred|relapsed|progressed|no recurrence|alive|dod|ned|lebt|viv[oa]|vivante?"
)
_says_origin = _has(r"in vivo|ex vivo|primary|de novo|new|donor|birth|cells?|spouse|parents?")
_says_no_event = _has(rf"{_SURVIVAL}|{_FOLLOW_UP}|free|vital")
_says_death = _has(rf"{_DEATH}|{_SURVIVAL}|dod|dtime|sg")
_says_return = _has(
    rf"{_RETURN}|free|metasta\w+|i?dfs|d?rfs|pfs|dmfs|efs|pfi|dfi|ttp|r(?:fs)?time|new tumou?r"
    r"|sle|slp|ssr|ssp"
)
says_patient = _has(
    r"patients?|pt|pat|subjects?|subj|participant|person|case|mrn|nhs|\w*pid|p\w*tid"
)
says_place = _has(r"hospital|cent(?:er|re)|site|clinic|study|batch|doctor|surgeon|ward|region")
says_name_part = _has(
    r"(?:first|last|given|family|middle|maiden|fore|sur) ?names?|initials|(?:vor|nach|familien)name"
    r"|prenom|^nom$|^nom(?:bre|e)$|apellidos?|cognome|sobrenome|soyadi?|(?:voor|achter)naam|imie"
    r"|nazwisko|фамилия|имя"
)
says_full_name = _has(r"names?|\w+name")
says_contact = _has(r"(?:post|postal|zip) ?code|^zip$|plz|(?:tele)?phone|e ?mail|address")
says_order = _has(
    r"stage|staging|stadium|stade|estadio|stadio|evre|grad[eo]?|grading|severity|bi ?rads|ecog"
    r"|figo|ajcc|tnm|asa|nyha"
)
says_class_code = _has(
    r"race|ethnic\w*|marital|morphology|histolog\w+|icd\w*|(?:sub)?type|code|site|hospital"
    r"|cent(?:er|re)|region|country|occupation|religion|blood group|regimen|quadrant"
)
_says_baseline = _has(
    r"scores?|risk|history|hx|family|familial|prior|previous|baseline|predicted|mother|father"
    r"|sister|expression|cell|ligand|protein|survivin|past|pre ?op\w*|predict|estimate|planned"
    r"|before (?:enrol\w+|entry|diagnosis|surgery|treatment)|primary or|de novo|fear|worry"
    r"|dose|death receptor|r (?:wave )?progression"
    r"|dead space|os calcis|(?:fetal|foetal) deaths|recurrent (?:uti|miscarriage|infection)s?"
    r"|familien\w*|familiare?s?|antecedent\w*|previ[ao]s?|riesgo|risiko|risque|aile\w*|oykusu"
)
_says_later = _has(
    rf"{_DEATH}|{_RETURN}|{_SURVIVAL}|{_FOLLOW_UP}|cens(?!us)\w*|outcome|autopsy"
    r"|new ?(?:tumou?r|neoplasm) ?event\w*|^tumou?r ?status$|^events?$|^cod$"
    r"|(?:disease|event|metastasis) ?free\w*|(?:post|after) initial (?:therapy|treatment)"
    r"|neoplasm (?:cancer )?status|cnsr|исход"
)
_says_late_record = _has(
    r"hospice|palliati\w+|salvage|(?:second|2 nd|third) line|lines of (?:therapy|treatment)"
    r"|attained age|(?:age|year) (?:at|of) exit|exit (?:age|year)|form completion|eosstt|im verlauf"
    r"|best (?:overall )?response|(?:local|\w*regional|distant|contralateral) (?:failure|event)"
    r"|lrr|ibtr|second primary"
)
# What follows a diagnosis, or the surgery that shows a response. A prognosis may use either.
_AFTERMATH = (
    (
        _has(r"malignant|malignancy|benign"),
        _has(
            r"(?:^|(?:[cp]?[tnm]|[cp]?tnm|ajcc|clinical|path\w*|tumou?r|cancer|final) )"
            r"stag(?:e|ing)|(?:mast|lump)ectomy|chemo(?:therapy)?|radiotherapy|tamoxifen"
        ),
    ),
    (
        _has(r"p ?cr|complete response"),
        _has(r"yp ?[tn]\w*|rcb|miller payne|residual(?!.*\b(?:mri|ultrasound|imaging|pet)\b)"),
    ),
)
_says_changing = _has(
    r"\w*metasta[sz]\w*|(?:distant|bone|liver|lung|brain)?mets|远处转移|current age|age now"
)
_says_first_day = _has(
    r"at|initial\w*|primar\w+|synchron\w+|de novo|\w*nod\w+|lymph\w*|ln|axill\w+|sentinel|sln"
    r"|ajcc|stag\w+|patholog\w+|[cp]?m|prev\w*|sex|gender|old(?:er)?"
)
_says_follow_up = _has(
    rf"futime|survtime|(?:{_ENDPOINT}|rec|d|r|s|cens|event|obs) ?time|tte|ttp"
    rf"|(?:{_DURATION}) (?:to |until |of )?(?:event|metastasis|censor\w*|observation)"
    r"|time ?(?:recurrence|death|relapse)|analysis time|observation (?:time|period)"
    r"|p(?:erson|atient)? ?y(?:ea)?rs|years at risk"
)
says_identifier = _has(
    r"id|ids|identifier|uuid|guid|barcode|mrn|accession|pid|ssn|(?:pat|patient|pt|subj|subject"
    r"|usubj|case|sample|study|record|row)id|(?:patient|pt|subject|case|sample|record|serial|sl|s"
    r"|file|chart|hospital|nhs|row|study) (?:no|nr|num|number|code|key|name)"
    r"|^(?:patient|subject|participant|case|sample|record|index|name|no|nr|row|unnamed \d+)$"
    r"|full ?name"
)
_says_never_negative = _has(
    r"age|size|diam|diameter|weight|height|bmi|nodes?|count|radius|area|volume|pulse|glucose"
)
_says_quantity = _has(
    r"platelets?|plt|thrombo\w+|[rw]bc|\w+cytes?|cells|reads|copies|load|costs?|charges?|income"
    r"|ferritin\w*|crp|esr|afp|cea|psa|ca (?:125|15 3|19 9)|ldh|ggt|alt|ast|alp|bilirubin\w*"
    r"|insulin|er|pg?r|troponin|d dimer|\w*bnp|[mnpuμ]?(?:g|mol|i?u) [mduμ]? ?l"
)
says_number = _has(r"(?:no|nr|num|number)$")
says_severity = _has(r"\w*stag(?:e|ing)|grade|[cp]?[tnm]|tnm|ajcc|\w*metasta\w+|bi ?rads|risk")
says_relative = _has(
    r"change|diff\w*|delta|gain|loss|z|zscore|log\w*|ln|std|scaled|standardi[sz]ed|cent[e]?red"
    r"|norm\w*|residual|gap"
)
_says_never_zero = _has(
    r"glucose|blood pressure|systolic|diastolic|[sd]?bp|resting ?bp|trestbps|bmi|body mass|weight"
    r"|height|skin ?(?:thickness|fold)|chol|cholesterol|heart rate|ha?emoglobin|creatinine|albumin"
)
_says_may_be_zero = _has(r"urin\w*|dose|intake|duration|days|years|score|points|pack")


def says_follow_up_time(text: str) -> bool:
    """For a number with many values: "Survival Months", "rfstime", "days to death"."""
    if _says_baseline(text):
        return False
    return _says_follow_up(text) or (
        _says_later(text)
        and (says_duration(text) or len(text.split()) <= 2)
        and not {"age", "alter", "edad", "idade", "yas", "yasi"} & set(text.split())
    )


def says_date(text: str) -> bool:
    """ "Surgery date", but not "days from that date" or "dose to date"."""
    return _says_date(text) and not _says_amount(text)


def event_topic(text: str) -> str:
    """ "recurrence", "death", or an empty string. Disease-free survival is about recurrence."""
    return "recurrence" if _says_return(text) else "death" if _says_death(text) else ""


def is_bare_duration(text: str) -> bool:
    """ "time", "t" or "duration (months)", with no word on what is timed."""
    text = re.sub(r"(?<=^time) \d$|^(?:n|num|number of) (?=days|weeks|months|years)", "", text)
    return all(_BARE_DURATION.fullmatch(word) for word in text.split())


def says_outcome(text: str) -> bool:
    """Death, relapse, survival and follow-up, unless they are a relative's or a forecast."""
    return _says_later(text) and not _says_baseline(text)


def says_event_itself(text: str) -> bool:
    """For a date: "died" or "relapse", but not "last known alive" or "death or last contact"."""
    return _says_bad_event(text) and not _says_no_event(text) and not _says_baseline(text)


def say_fate(name: str, labels: Sequence[str]) -> bool:
    """Whether a few categories are such as dead and alive, or relapsed and disease-free."""
    texts = [words(label) for label in labels[:9]]
    of_another = _says_baseline(name) or any(map(_says_origin, [name, *texts]))
    return len(texts) < 9 and any(map(_says_fate, texts)) and not of_another


def says_known_later(text: str) -> bool:
    """Cause of death, hospice care: things learned after the day of a prediction."""
    return (_says_later(text) or _says_late_record(text)) and not _says_baseline(text)


def says_aftermath(text: str, outcome: str) -> bool:
    """The stage where the outcome is malignancy, or the residual tumour where it is a response."""
    found = any(is_outcome(outcome) and follows(text) for is_outcome, follows in _AFTERMATH)
    return found and not _says_baseline(text)


def says_at_start(text: str) -> bool:
    return _says_first_day(text) or _says_baseline(text)


def says_undated(text: str) -> bool:
    """ "Distant metastasis" or "current age", which may be as at diagnosis or years later."""
    return _says_changing(text) and not says_at_start(text)


def says_never_negative(text: str) -> bool:
    return _says_never_negative(text) and not says_relative(text)


def says_measured(text: str) -> bool:
    return _says_never_negative(text) or _says_quantity(text)


def says_never_zero(text: str) -> bool:
    """Blood pressure, BMI: what no living patient has none of."""
    return _says_never_zero(text) and not says_relative(text) and not _says_may_be_zero(text)


def time_unit_of(text: str) -> str:
    """The unit that a name states, or an empty string."""
    return next((unit for unit, stated in _UNITS.items() if stated(text)), "")


_UNITS = {
    "days": _has(r"days?|tagen?|dias|jours|giorni|gun|dagen|天"),
    "weeks": _has(r"weeks?|wks"),
    "months": _has(r"months?|mos?|mths|monaten?|meses|mois|mesi|ay|maanden|mies\w*|мес\w*|月"),
    "years": _has(r"years?|yrs?|jahren?|anos|anni|yil|pyears|年"),
}
