"""Where the data sets are published. These addresses and checksums are other people's reports."""

from dataclasses import dataclass

from graslab.datasets.actions import WEIZMANN_ACTIONS
from graslab.datasets.downloading import RemoteFile

MB = 10**6


@dataclass(frozen=True)
class Publication:
    """A data set's home, and its archives if they can be fetched without asking.

    Attributes:
        size: Of the download, in words.
        unpacked_bytes: All its archives together may unpack to no more.
        content: The digest of its sample files, where its archive's own bytes can change.
    """

    page: str
    citation: str
    terms: str = "no licence is stated; for research"
    archives: tuple[RemoteFile, ...] = ()
    size: str = ""
    unpacked_bytes: int = 0
    content: str = ""


def _under(base: str, checksums: dict[str, str], most_bytes: int) -> tuple[RemoteFile, ...]:
    return tuple(RemoteFile(name, base + name, own, most_bytes) for name, own in checksums.items())


_KTH = "https://www.csc.kth.se/cvap/actions/"
_WEIZMANN = "https://www.wisdom.weizmann.ac.il/~vision/"
_VIRUS = "https://github.com/chenchkx/Virus"
_MSR = Publication(
    "https://sites.google.com/view/wanqingli/data-sets/msr-action3d",
    "Li, Zhang and Liu, Action Recognition Based on a Bag of 3D Points, CVPR Workshops 2010",
)
_FERET = Publication(
    "https://www.nist.gov/itl/products-and-services/color-feret-database",
    "Phillips, Moon, Rizvi and Rauss, The FERET Evaluation Methodology, TPAMI 2000",
    "released under an agreement with NIST",
)

PUBLICATIONS = {
    "kth": Publication(
        _KTH,
        "Schuldt, Laptev and Caputo, Recognizing Human Actions: A Local SVM Approach, ICPR 2004",
        "for non-commercial use",
        _under(
            _KTH,
            {
                "walking.zip": "sha1:a3e81537271a0ab4576591774baa38c2d97b7e3a",
                "jogging.zip": "sha1:21943bdbcef9dad106db0d74661e49eaeaa15a25",
                "running.zip": "sha1:da83bb313edfd4455fffdda6263696fa10d43c6f",
                "boxing.zip": "sha1:adb36ed9c29c846d44d2ba15f348bd115c951bbd",
                "handwaving.zip": "sha1:0792f7cd69f7f895a205c08ac212ddaa7177e370",
                "handclapping.zip": "sha1:d3b81261aa822ef63d0d1523f945bfaff27814d2",
            },
            500 * MB,
        ),
        size="about 1.15 GB",
        unpacked_bytes=4000 * MB,
    ),
    "yaleb": Publication(
        "https://vision.ucsd.edu/datasets/extended-yale-face-database-b-b",
        "Georghiades, Belhumeur and Kriegman, TPAMI 2001; for the crops, Lee, Ho and Kriegman, "
        "TPAMI 2005",
        "for research; not to be put in another public database without Yale's permission",
        _under(
            "https://web.archive.org/web/20220127084451id_/"  # the owners' own address is dead
            "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/",
            {
                "CroppedYale.zip": "sha256:"
                "8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573"
            },
            58_493_820,
        ),
        size="58 MB",
        unpacked_bytes=300 * MB,
    ),
    "muct": Publication(
        "http://www.milbo.org/muct",
        "Milborrow, Morkel and Nicolls, The MUCT Landmarked Face Database, PRASA 2010",
        "for academic use; its images may not be shown in public documents",
        _under(
            "https://raw.githubusercontent.com/StephenMilborrow/muct/"
            "31ff0acb7fa77f316f8e490e6e299b889aa36bd0/",
            {  # the protocol uses cameras a and d alone
                "muct-a-jpg-v1.tar.gz": "git:3a1eb8462b1f159dab74e191493911f7af4297e1",
                "muct-d-jpg-v1.tar.gz": "git:e780c262ee328f97099ec92946393663644f0cd2",
                "muct-landmarks-v1.tar.gz": "git:7c3365300f9d0cd6f47421958b3012bf791502cb",
            },
            60 * MB,
        ),
        size="119 MB",
        unpacked_bytes=500 * MB,
    ),
    "weizmann": Publication(
        f"{_WEIZMANN}SpaceTimeActions.html",
        "Gorelick, Blank, Shechtman, Irani and Basri, Actions as Space-Time Shapes, TPAMI 2007",
        archives=_under(
            f"{_WEIZMANN}VideoAnalysis/Demos/SpaceTimeActions/DB/",
            {f"{action}.zip": "" for action in WEIZMANN_ACTIONS},
            200 * MB,
        ),
        size="about 345 MB",
        unpacked_bytes=1500 * MB,
    ),
    "eth80": Publication(
        "https://www.mpi-inf.mpg.de/departments/computer-vision-and-machine-learning/research/"
        "object-recognition-and-scene-understanding/"
        "analyzing-appearance-and-contour-based-methods-for-object-categorization",
        "Leibe and Schiele, Analyzing Appearance and Contour Based Methods for Object "
        "Categorization, CVPR 2003",
        archives=_under(
            "https://datasets.d2.mpi-inf.mpg.de/eth80/",
            {
                "eth80-cropped256.tgz": "sha256:"
                "3552a8199bbf011bcc795364496430dbf936816f89b96ddb7a28af67cc6e6c95"
            },
            1000 * MB,
        ),
        size="not known; at most 1 GB",
        unpacked_bytes=2000 * MB,
    ),
    "virus": Publication(
        _VIRUS,
        "Kylberg, Uppstrom and Sintorn, CIARP 2011; for the sets, Chen, Ren, Wu and Kittler, "
        "Pattern Recognition 2020",
        archives=_under(
            f"{_VIRUS}/archive/", {"734da88650edbd862b1dc9b4b6d588051212eb7e.tar.gz": ""}, 20 * MB
        ),
        size="about 2 MB",
        unpacked_bytes=50 * MB,
        content="67b3db0bcaf3e1a6bec4aeedb290ced6",
    ),
    "cambridge": Publication(
        "https://labicvl.github.io/ges_db.htm",
        "Kim, Wong and Cipolla, Tensor Canonical Correlation Analysis for Action Classification, "
        "CVPR 2007",
    ),
    "avletters": Publication(
        "http://www.ee.surrey.ac.uk/Projects/LILiR/datasets/avletters1/index.html",
        "Matthews, Cootes, Bangham, Cox and Harvey, Extraction of Visual Features for Lipreading, "
        "TPAMI 2002",
    ),
    "pie": Publication(
        "",
        "Sim, Baker and Bsat, The CMU Pose, Illumination, and Expression Database, TPAMI 2003",
        "on its owners' terms",
    ),
    "msr_depth": _MSR,
    "msr_skeleton": _MSR,
    "feret": _FERET,
    "colorferet": _FERET,
}
