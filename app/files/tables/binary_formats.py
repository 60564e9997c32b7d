"""Binary files that cannot be read, by name, with the way to a file that can."""

from pathlib import Path

from ...errors import InputError

_AS_TIFF = "Save its frames as an uncompressed TIFF stack, in the program that wrote it or in Fiji."
_AS_TABLE = "Export its numbers as a text table."
_FORMATS = {
    _AS_TIFF: {
        ".nd2": "a Nikon ND2 file",
        ".czi": "a Zeiss CZI file",
        ".lsm": "a Zeiss LSM file",
        ".zvi": "a Zeiss ZVI file",
        ".lif": "a Leica LIF file",
        ".oib .oir .vsi": "an Olympus image file",
        ".ims": "an Imaris file",
        ".stk": "a MetaMorph stack",
        ".dcimg .cxd .his": "a Hamamatsu recording",
        ".sif .sifx": "an Andor SIF file",
        ".spe": "a Princeton Instruments SPE file",
        ".mraw": "a Photron recording",
        ".pcoraw .b16": "a PCO recording",
        ".fits .fit": "a FITS file",
        ".ser": "a SER video",
        ".wmv .mpg .mpeg .flv .mts .gif": "a kind of video",
    },
    _AS_TABLE: {
        ".parquet": "a Parquet file",
        ".feather .arrow": "an Arrow file",
        ".pkl .pickle": "a Python pickle",
        ".rds .rdata": "an R data file",
        ".ibw .pxp": "an Igor Pro file",
        ".opj .opju": "an Origin project",
        ".trz": "a Tracker project",
        ".tri .rsl": "a TA Instruments results file",
        ".rhprj .orx": "an Anton Paar project",
        ".rwd": "a RheoWin file",
    },
    "Unpack it first.": {".zip .gz .bz2 .xz .7z .rar .tar": "an archive"},
    "Open the folder that holds all the frames.": {".png .jpg .jpeg .bmp .pgm .ppm": "a single image"},
}


def unsupported(path: Path) -> InputError:
    for advice, names in _FORMATS.items():
        for suffixes, name in names.items():
            if path.suffix.lower() in suffixes.split():
                return InputError(f"It is {name}, which rheotrap cannot read. {advice}")
    return InputError(
        "It is a binary file of a format that rheotrap does not read. Save frames as TIFF, and numbers as a text table."
    )
