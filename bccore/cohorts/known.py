"""The columns of the known cohorts, under every name by which they are published."""

from dataclasses import dataclass, replace
from typing import Any

from bccore.data.columns import TREATMENT, Column
from bccore.data.described import KNOWN_LATER, NEEDS_GENE_TEST, Endpoint

GENE_EXPRESSION, MUTATIONS, GENE_ASSAY = "Gene expression", "Mutations", "Gene assay"


@dataclass(frozen=True)
class Layout:
    cohorts: tuple[str, ...]
    signature: tuple[str, ...]  # the fields that a table must have to be recognised
    fields: tuple[Column, ...]
    endpoints: tuple[Endpoint, ...]  # the first that a table has is its default


def _number(name: str, label: str, unit: str = "", *aliases: str, **more: Any) -> Column:
    return Column(name, "number", label=label, unit=unit, aliases=aliases, **{"lowest": 0, **more})


def _category(name: str, label: str, *aliases: str, **more: Any) -> Column:
    return Column(name, "category", label=label, aliases=aliases, **more)


def _section(title: str, *fields: Column) -> tuple[Column, ...]:
    return tuple(replace(field, section=title) for field in fields)


def _unused(reason: str, *fields: Column) -> tuple[Column, ...]:
    return tuple(replace(field, role="excluded", reason=reason) for field in fields)


_NO_YES = (("0", "No"), ("1", "Yes"), ("no", "No"), ("yes", "Yes"))


def _wdbc_feature(measure: str, suffix: str) -> Column:
    plain = measure.replace("_", " ")
    section, label, in_scikit_learn = {
        "mean": ("Mean of the nuclei", "mean", f"mean {plain}"),
        "se": ("Standard error", "standard error", f"{plain} error"),
        "worst": ("Worst nuclei", "worst", f"worst {plain}"),
    }[suffix]
    on_kaggle = ("concave points_" + suffix,) if measure == "concave_points" else ()
    return _number(
        f"{measure}_{suffix}",
        f"{plain.capitalize()}, {label}",
        "",
        in_scikit_learn,
        *on_kaggle,
        section=section,
    )


_MEASURES = (
    "radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity",
    "concave_points", "symmetry", "fractal_dimension",
)  # fmt: skip
WDBC_FEATURES = tuple(
    _wdbc_feature(measure, suffix) for suffix in ("mean", "se", "worst") for measure in _MEASURES
)
WDBC = Layout(
    ("wdbc",),
    tuple(field.name for field in WDBC_FEATURES),
    (
        Column("id", "number", label="Identifier"),
        _category("diagnosis", "Diagnosis"),
        *WDBC_FEATURES,
    ),
    (Endpoint("diagnosis", ("Malignant", "M"), "malignancy"),),
)

SEER = Layout(
    ("seer",),
    ("T Stage", "N Stage", "6th Stage", "A Stage", "Regional Node Examined"),
    (
        *_section(
            "Patient",
            _number("Age", "Age", "years", highest=120),
            _category("Race", "Race"),
            _category("Marital Status", "Marital status"),
        ),
        *_section(
            "Tumour",
            _category("T Stage", "T stage"),
            _category("6th Stage", "AJCC stage, 6th edition", "The 6th Stage"),
            _category("differentiate", "Differentiation"),
            _category("Grade", "Grade"),
            _category("A Stage", "Spread"),
            _number("Tumor Size", "Tumour size", "mm"),
            _category("Estrogen Status", "Oestrogen receptor"),
            _category("Progesterone Status", "Progesterone receptor"),
        ),
        *_section(
            "Lymph nodes",
            _category("N Stage", "N stage"),
            _number("Regional Node Examined", "Nodes examined"),
            _number("Reginol Node Positive", "Positive nodes", "", "Regional Node Positive"),
        ),
        *_unused(
            KNOWN_LATER,
            _number("Survival Months", "Follow-up", "months"),
            _category("Status", "Status"),
        ),
    ),
    (Endpoint("Status", ("Dead",), "death", "Survival Months"),),
)

ROTTERDAM_GBSG = Layout(
    ("rotterdam", "gbsg"),
    ("age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon"),
    (
        *_section(
            "Patient",
            _number("age", "Age", "years", highest=120),
            _category("meno", "Menopause", codes=(("0", "Premenopausal"), ("1", "Postmenopausal"))),
        ),
        *_section(
            "Tumour",
            _category(
                "size", "Tumour size", unit="mm", bands=((-1, "<=20"), (20, "20-50"), (50, ">50"))
            ),
            _number("grade", "Grade", lowest=1, highest=3),
            _number("nodes", "Positive nodes"),
            _number("pgr", "Progesterone receptor", "fmol/l"),
            _number("er", "Oestrogen receptor", "fmol/l"),
        ),
        _category("hormon", "Hormone therapy", codes=_NO_YES, section=TREATMENT),
        Column("pid", "number", label="Identifier"),
        *_unused(
            "GBSG does not record it, and the two cohorts share one set of predictors.",
            _number("year", "Year of surgery"),
            _category("chemo", "Chemotherapy", codes=_NO_YES, section=TREATMENT),
        ),
        *_unused(
            KNOWN_LATER,
            _number("status", "Recurrence or death"),
            _number("rfstime", "Time to recurrence, death or last contact", "days"),
            _number("recur", "Recurrence"),
            _number("rtime", "Time to recurrence or last contact", "days"),
            _number("death", "Death"),
            _number("dtime", "Time to death or last contact", "days"),
        ),
    ),
    (
        Endpoint("status", ("1",), "recurrence or death", "rfstime"),
        Endpoint("death", ("1",), "death", "dtime"),
        Endpoint("recur", ("1",), "recurrence", "rtime"),
    ),
)

METABRIC = Layout(
    ("metabric",),
    ("age_at_diagnosis", "nottingham_prognostic_index", "integrative_cluster", "cellularity"),
    (
        *_section(
            "Patient",
            _number("age_at_diagnosis", "Age at diagnosis", "years", highest=120),
            _category("inferred_menopausal_state", "Menopause"),
        ),
        *_section(
            "Tumour",
            _number("tumor_size", "Tumour size", "mm"),
            _number("tumor_stage", "Stage", highest=4),
            _number("neoplasm_histologic_grade", "Grade", lowest=1, highest=3),
            _number("lymph_nodes_examined_positive", "Positive nodes"),
            _number("nottingham_prognostic_index", "Nottingham prognostic index", "", "NPI"),
            _category("cellularity", "Cellularity"),
            _category("tumor_other_histologic_subtype", "Histology", "HISTOLOGICAL_SUBTYPE"),
            _category("primary_tumor_laterality", "Side", "LATERALITY"),
        ),
        *_section(
            "Receptors",
            _category("er_status", "Oestrogen receptor"),
            _category(
                "er_status_measured_by_ihc",
                "Oestrogen receptor by IHC",
                "ER_IHC",
                codes=(("Positve", "Positive"),),
            ),
            _category("pr_status", "Progesterone receptor"),
            _category("her2_status", "HER2"),
        ),
        *_section(
            TREATMENT,
            _category("type_of_breast_surgery", "Surgery", "BREAST_SURGERY"),
            _category("chemotherapy", "Chemotherapy", codes=_NO_YES),
            _category("hormone_therapy", "Hormone therapy", codes=_NO_YES),
            _category("radio_therapy", "Radiotherapy", codes=_NO_YES),
        ),
        *_unused(
            NEEDS_GENE_TEST,
            *_section(
                GENE_ASSAY,
                _category("pam50_+_claudin-low_subtype", "PAM50 subtype", "CLAUDIN_SUBTYPE"),
                _category("integrative_cluster", "Integrative cluster", "INTCLUST"),
                _category("3-gene_classifier_subtype", "Three-gene subtype", "THREEGENE"),
                _category("her2_status_measured_by_snp6", "HER2 copy number", "HER2_SNP6"),
                _number("mutation_count", "Mutation count"),
                _number("TMB (nonsynonymous)", "Tumour mutational burden"),
            ),
        ),
        *_unused(
            "It repeats the histology.",
            _category("cancer_type", "Cancer type"),
            _category("cancer_type_detailed", "Cancer type in detail"),
            _category("oncotree_code", "OncoTree code"),
        ),
        *_unused(
            "It is a batch of the study, which a new patient does not have.",
            _number("cohort", "Study batch"),
        ),
        *_unused(
            KNOWN_LATER,
            _number("overall_survival", "Alive at last contact"),
            _category("Overall Survival Status", "Status", "OS_STATUS"),
            _number("overall_survival_months", "Follow-up", "months", "OS_MONTHS"),
            _category(
                "death_from_cancer", "Cause of death", "Patient's Vital Status", "VITAL_STATUS"
            ),
            _category("Relapse Free Status", "Relapse", "RFS_STATUS"),
            _number("Relapse Free Status (Months)", "Time to relapse", "months", "RFS_MONTHS"),
        ),
    ),
    (
        Endpoint("overall_survival", ("0",), "death", "overall_survival_months"),
        Endpoint(
            "Overall Survival Status",
            ("1:DECEASED", "DECEASED"),
            "death",
            "overall_survival_months",
        ),
        Endpoint(
            "Relapse Free Status",
            ("1:Recurred", "Recurred"),
            "relapse",
            "Relapse Free Status (Months)",
        ),
        Endpoint(
            "death_from_cancer",
            ("Died of Disease",),
            "death from breast cancer",
            "overall_survival_months",
            ("Died of Other Causes",),
        ),
    ),
)

COIMBRA = Layout(
    ("coimbra",),
    ("Glucose", "Insulin", "HOMA", "Leptin", "Adiponectin", "Resistin", "MCP.1"),
    (
        *_section(
            "Patient", _number("Age", "Age", "years", highest=120), _number("BMI", "BMI", "kg/m²")
        ),
        *_section(
            "Blood tests",
            _number("Glucose", "Glucose", "mg/dL"),
            _number("Insulin", "Insulin", "µU/mL"),
            _number("HOMA", "HOMA index"),
            _number("Leptin", "Leptin", "ng/mL"),
            _number("Adiponectin", "Adiponectin", "µg/mL"),
            _number("Resistin", "Resistin", "ng/mL"),
            _number("MCP.1", "MCP-1", "pg/dL"),
        ),
        _number("Classification", "Classification"),
    ),
    (Endpoint("Classification", ("2",), "breast cancer", case_control=True),),
)

GAMMA = Layout(
    ("gamma",),
    ("marker_1", "marker_2", "synthetic_event"),
    (
        _number("marker_1", "Marker 1"),
        _number("marker_2", "Marker 2"),
        _category("synthetic_event", "Synthetic event"),
    ),
    (Endpoint("synthetic_event", ("Yes",), "the synthetic event"),),
)

LAYOUTS = (WDBC, SEER, ROTTERDAM_GBSG, METABRIC, COIMBRA, GAMMA)
