"""The seven cohorts, with their sources and licences."""

from dataclasses import dataclass

_GITHUB = "https://raw.githubusercontent.com"
_SURVIVAL_PACKAGE = (
    "R package survival (Therneau). Royston P, Altman DG, BMC Med Res Methodol 2013;13:33."
)
_UNVERIFIED = "CC BY 4.0 according to those who re-use it; not verified."


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    file: str  # its name in BCCORE_DATA_DIR, where it may also be gzipped


@dataclass(frozen=True)
class Cohort:
    title: str
    description: str
    population: str
    source: str
    licence: str
    rows: int
    download: Download | None = None


COHORTS = {
    "wdbc": Cohort(
        "Wisconsin (WDBC)",
        "Is a breast mass malignant? From 30 measurements of cell nuclei.",
        "Patients in Wisconsin whose breast mass was sampled by fine-needle aspiration.",
        "Wolberg W, Mangasarian O, Street N, Street W (1993). UCI Machine Learning Repository, "
        "doi:10.24432/C5DW2B. The copy is scikit-learn's.",
        _UNVERIFIED,
        569,
    ),
    "seer": Cohort(
        "SEER",
        "Death within 5 years, from age, stage, grade and receptors.",
        "Women in the United States aged 30 to 69 with node-positive infiltrating duct and "
        "lobular carcinoma, diagnosed from 2006 to 2010.",
        "Teng J (2019). SEER Breast Cancer Data. IEEE DataPort, doi:10.21227/a9qy-ph35.",
        _UNVERIFIED,
        4024,
        Download(
            f"{_GITHUB}/arturgromenkov/SEER-Breast-Cancer/6722a171f68a9ca02e61cd44a5ed79a5c4469540"
            "/res/SEER%20Breast%20Cancer%20Dataset%20.csv",
            "58641d3ac8c2f12c8f09d2ee54d3bd7ca15b8885d6f57ce9bbf9d5a2dc5bf75f",
            "seer.csv",
        ),
    ),
    "rotterdam": Cohort(
        "Rotterdam",
        "Recurrence or death within 5 years, from 8 clinical facts.",
        "Patients of the Rotterdam tumour bank with primary breast cancer, operated on from 1978 "
        "to 1993.",
        _SURVIVAL_PACKAGE,
        "LGPL (version 2 or later), as part of the package.",
        2982,
    ),
    "gbsg": Cohort(
        "GBSG",
        "The same as Rotterdam, in a German trial that validates it.",
        "Patients with node-positive breast cancer in a trial of the German Breast Cancer Study "
        "Group.",
        _SURVIVAL_PACKAGE,
        "LGPL (version 2 or later), as part of the package.",
        686,
    ),
    "metabric": Cohort(
        "METABRIC",
        "Death within 5 years, from the clinical record. Has 489 genes.",
        "Patients with primary breast cancer in the METABRIC study, from the United Kingdom and "
        "Canada.",
        "Curtis C et al., Nature 2012; Pereira B et al., Nat Commun 2016. cBioPortal study "
        "brca_metabric, as tabulated on Kaggle (raghadalharbi).",
        "ODbL 1.0 for the source data; Kaggle's terms not verified.",
        1904,
        Download(
            f"{_GITHUB}/SRampogu/METABRIC_RNA_Mutation-Kaggle"
            "/3d82158d53595e909879487b0f64f64100ffc4e3/METABRIC_RNA_Mutation.csv",
            "d4802594827667a71a75b5ae5c3cad1eb4346222052fcc792361c64abc7e43bc",
            "metabric.csv",
        ),
    ),
    "coimbra": Cohort(
        "Coimbra",
        "Cancer or healthy control, from age, BMI and 7 blood tests.",
        "Women with breast cancer and healthy controls in Coimbra, Portugal. The study fixed the "
        "share with cancer, so its risks do not carry over to screening.",
        "Patrício M et al. (2018). UCI Machine Learning Repository, doi:10.24432/C52P59.",
        _UNVERIFIED,
        116,
        Download(
            "https://archive.ics.uci.edu/ml/machine-learning-databases/00451/dataR2.csv",
            "68c56c7e7a38dfff1046a8b35e5b3afc17229eff7fb9d8dca7053442b1c37e7e",
            "coimbra.csv",
        ),
    ),
    "gamma": Cohort(
        "Synthetic gamma",
        "Two skewed markers and a known rule, to show what a transform does.",
        "Simulated rows, not patients.",
        "Generated. Both markers are gamma with shape 2, with scales 2 and 3. The event has "
        "log-odds −8.2 + 2.5 ln(marker 1) + 1.75 ln(marker 2).",
        "MIT, as bccore.",
        1000,
    ),
}
