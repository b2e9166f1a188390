"""Learns how one person looks at pictures, and predicts their scanpath on new ones.

    ada = gazeprint.calibrate("export.tsv", "pictures")
    gazeprint.predict("new.jpg", ada).table

Places are pixels from a picture's top left, and durations are milliseconds.
"""

from importlib.metadata import version

from ._errors import GazeprintError, GazeprintWarning
from ._given import Images, Picture, Recordings
from ._predicting import Viewing, areas, density, next, predict
from ._profile import Profile
from ._recordings import calibrate, likelihood, read, study
from ._results import Areas, Density, Forecast, Prediction, Study

__version__ = version("gazeprint")
__all__ = [
    "Areas",
    "Density",
    "Forecast",
    "GazeprintError",
    "GazeprintWarning",
    "Images",
    "Picture",
    "Prediction",
    "Profile",
    "Recordings",
    "Study",
    "Viewing",
    "areas",
    "calibrate",
    "density",
    "likelihood",
    "next",
    "predict",
    "read",
    "study",
]
