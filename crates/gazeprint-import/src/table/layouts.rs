//! Each maker's tables. The first layout whose columns are all there reads the file.

use crate::options::Role::{self, *};
use crate::options::TimeUnit::{self, Microseconds, Milliseconds};
use crate::options::{Origin, Units};
use crate::space::{Frame, Space};

/// Titles for each role, with `|` between them, in order of preference.
type Columns = &'static [(Role, &'static str)];

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// It needs `X`, `Y`, and `Duration` or `End`.
    Fixations,
    /// It needs `X`, `Y` and `Time`.
    Samples,
    JsPsych,
    /// Places in a camera that moves with the head, with what to do about it.
    SceneCamera(&'static str),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub name: &'static str,
    pub content: Content,
    /// Titles that must all be present, and distinguish it from other layouts.
    pub signature: &'static [&'static str],
    /// Its own, and those that it shares with its maker's other layouts.
    pub columns: [Columns; 2],
    /// Lines of `key: value` above the header, for roles that have no column.
    pub preamble: Columns,
    pub space: Space,
    /// The unit of times. `None` is ms or µs, inferred from the durations.
    pub clock: Option<TimeUnit>,
    pub duration_unit: TimeUnit,
    /// Its clock runs on through the trials. Otherwise each picture appears at 0.
    pub has_running_clock: bool,
    /// It gives a fixation again with each of its samples.
    pub repeats_fixations: bool,
    /// It is a user's own table, in which anything ambiguous is an error.
    pub is_plain: bool,
    /// The prefix of a message that names its trial's picture.
    pub message: Option<&'static str>,
    /// How the summary describes rows whose `Valid` is false.
    pub invalid: &'static str,
}

const EXPORT: Layout = Layout {
    name: "",
    content: Content::Fixations,
    signature: &[],
    columns: [&[], &[]],
    preamble: &[],
    space: Space::pixels(Frame::Screen),
    clock: Some(Milliseconds),
    duration_unit: Milliseconds,
    has_running_clock: true,
    repeats_fixations: false,
    is_plain: false,
    message: None,
    invalid: "rows marked as invalid",
};
const FRACTIONS: Space = Space { units: Units::Fractions, ..EXPORT.space };
const ON_PICTURE: Space = Space::pixels(Frame::Picture);

const TOBII: Columns = &[
    (Name, "Presented Media name|Presented Stimulus name|MediaName"),
    (Subject, "Participant name"),
    (Trial, "Recording name"),
    (Time, "Recording timestamp"),
    (Duration, "Eye movement event duration|Gaze event duration"),
    (Event, "Mapped eye movement type|Eye movement type|GazeEventType"),
    (Id, "Mapped eye movement type index|Eye movement type index|FixationIndex"),
    (Left, "Presented Media position X|MediaPosX"),
    (Top, "Presented Media position Y|MediaPosY"),
    (Width, "Presented Media width|MediaWidth"),
    (Height, "Presented Media height|MediaHeight"),
    (Screen, "RecordingResolution"),
    (ScreenWidth, "Recording resolution width"),
    (ScreenHeight, "Recording resolution height"),
    (Scroll, "Viewport position Y"),
];
const PRO_LAB: Layout = Layout {
    name: "Tobii Pro Lab",
    signature: &["Recording timestamp"],
    columns: [
        &[
            (X, "Fixation point X (DACS px)|Fixation point X ()"),
            (Y, "Fixation point Y (DACS px)|Fixation point Y ()"),
        ],
        TOBII,
    ],
    clock: None,
    repeats_fixations: true,
    ..EXPORT
};
const GLASSES: Layout = Layout {
    content: Content::SceneCamera("map it onto a snapshot in Pro Lab, and export the mapped fixations"),
    ..PRO_LAB
};
const STUDIO_2: Layout = Layout {
    name: "Tobii Studio 2",
    columns: [
        &[(X, "MappedFixationPointX"), (Y, "MappedFixationPointY")],
        &[(Name, "StimuliName"), (Time, "Timestamp"), (Duration, "FixationDuration"), (Id, "FixationIndex")],
    ],
    preamble: &[(Subject, "Subject|Participant"), (Screen, "Screen resolution")],
    space: ON_PICTURE,
    repeats_fixations: true,
    ..EXPORT
};
const GAZEPOINT: Layout = Layout {
    name: "Gazepoint",
    columns: [
        &[
            (X, "FPOGX"),
            (Y, "FPOGY"),
            (Onset, "FPOGS"),
            (Duration, "FPOGD"),
            (Id, "FPOGID"),
            (Valid, "FPOGV"),
        ],
        &[(Name, "MEDIA_NAME"), (Trial, "MEDIA_ID"), (Time, "TIME")],
    ],
    space: FRACTIONS,
    clock: Some(TimeUnit::Seconds),
    duration_unit: TimeUnit::Seconds,
    has_running_clock: false,
    invalid: "rows between fixations, as in saccades and blinks",
    ..EXPORT
};
const PUPIL_CLOUD: Layout = Layout {
    name: "Pupil Cloud",
    signature: &["recording id", "fixation detected on surface"],
    columns: [
        &[(X, "fixation x"), (Y, "fixation y")],
        &[
            (Subject, "recording id"),
            (Trial, "section id"),
            (Time, "start timestamp|timestamp"),
            (Duration, "duration"),
            (
                Valid,
                "fixation detected on surface|fixation detected in reference image|fixation status|gaze detected on surface|gaze detected in reference image",
            ),
        ],
    ],
    invalid: "rows off the surface",
    ..EXPORT
};
const PUPIL_CORE: Layout = Layout {
    name: "Pupil Player",
    signature: &["on_surf"],
    columns: [
        &[
            (X, "norm_pos_x"),
            (Y, "norm_pos_y"),
            (Onset, "start_timestamp"),
            (Duration, "duration"),
            (Id, "fixation_id|id"),
        ],
        &[(Valid, "on_surf")],
    ],
    space: Space { origin: Origin::BottomLeft, ..FRACTIONS },
    clock: Some(TimeUnit::Seconds),
    invalid: "rows off the surface",
    ..EXPORT
};
const PUPIL_SCENE: Content =
    Content::SceneCamera("map it onto a surface or a reference image in Pupil's software, and export that");
const PLAIN: Layout = Layout {
    name: "a table of fixations",
    columns: [
        &[
            (Duration, "duration|dur|fixation duration|fix duration|fix dur|duration fixation"),
            (Onset, "onset|start|start time|fixation start|fix start|fixation onset|time|timestamp"),
            (End, "end|end time|offset|fixation end|fix end"),
            (Event, "event|event type|type|eye movement type"),
            (Seconds, "seconds|viewing time"),
            (Id, "fixation index|fix index|fixation id|fix id|fixation number|fix number|fix num"),
        ],
        &[
            (
                Name,
                "name|image|stimulus|picture|image name|stimulus name|picture name|image file|stimulus file|image id|stimulus id|file|file name|img|stim|media|media name",
            ),
            (
                Subject,
                "subject|participant|subject id|participant id|subject name|participant name|subject nr|subject number|observer|viewer|subj|sub|pid|user|user id",
            ),
            (Trial, "trial|trial id|trial index|trial number|trial nr"),
            (
                X,
                "x|fixation x|fix x|gaze x|pos x|x pos|x position|position x|x coordinate|x coord|fixation point x|gaze point x|mean x|avg x",
            ),
            (
                Y,
                "y|fixation y|fix y|gaze y|pos y|y pos|y position|position y|y coordinate|y coord|fixation point y|gaze point y|mean y|avg y",
            ),
            (Eye, "eye"),
            (Valid, "valid"),
            (Split, "split"),
        ],
    ],
    space: Space::pixels(Frame::Unspecified),
    has_running_clock: false,
    is_plain: true,
    ..EXPORT
};

pub static LAYOUTS: &[Layout] = &[
    Layout { name: "jsPsych", content: Content::JsPsych, signature: &[crate::jspsych::GAZE], ..EXPORT },
    Layout {
        name: "Tobii Pro Lab, mapped onto a snapshot",
        columns: [&[(X, "Mapped fixation X"), (Y, "Mapped fixation Y")], TOBII],
        space: ON_PICTURE,
        ..PRO_LAB
    },
    Layout { signature: &["Recording timestamp", "Gaze point 3D X"], ..GLASSES },
    Layout { signature: &["Recording timestamp", "Pupil position left X"], ..GLASSES },
    Layout {
        name: "Tobii Studio 3",
        columns: [&[(X, "FixationPointX (MCSpx)"), (Y, "FixationPointY (MCSpx)")], TOBII],
        signature: &["GazeEventDuration"],
        clock: Some(Milliseconds),
        ..PRO_LAB
    },
    Layout { signature: &["Presented Media position X"], ..PRO_LAB },
    Layout {
        columns: [&[(X, "Fixation point X (MCS norm)"), (Y, "Fixation point Y (MCS norm)")], TOBII],
        ..PRO_LAB
    },
    PRO_LAB,
    Layout { signature: &["Eye movement type"], ..PRO_LAB },
    Layout {
        name: "Tobii's samples",
        content: Content::Samples,
        columns: [
            &[
                (X, "Gaze point X (DACS px)|GazePointX (ADCSpx)|Gaze point X ()"),
                (Y, "Gaze point Y (DACS px)|GazePointY (ADCSpx)|Gaze point Y ()"),
            ],
            TOBII,
        ],
        clock: Some(Milliseconds),
        ..PRO_LAB
    },
    Layout { signature: &["StimuliName"], ..STUDIO_2 },
    Layout { has_running_clock: false, ..STUDIO_2 },
    Layout {
        name: "EyeLink Data Viewer's fixation report",
        columns: [
            &[
                (X, "CURRENT_FIX_X"),
                (Y, "CURRENT_FIX_Y"),
                (Onset, "CURRENT_FIX_START"),
                (End, "CURRENT_FIX_END"),
                (Duration, "CURRENT_FIX_DURATION"),
            ],
            &[
                (Subject, "RECORDING_SESSION_LABEL|DATA_FILE"),
                (Trial, "TRIAL_INDEX|TRIAL_LABEL"),
                (Eye, "EYE_USED"),
            ],
        ],
        has_running_clock: false,
        ..EXPORT
    },
    GAZEPOINT,
    Layout {
        name: "Gazepoint's samples",
        content: Content::Samples,
        columns: [&[(X, "BPOGX"), (Y, "BPOGY"), (Valid, "BPOGV")], GAZEPOINT.columns[1]],
        ..GAZEPOINT
    },
    PUPIL_CLOUD,
    Layout {
        signature: &["recording id", "fixation detected in reference image"],
        space: ON_PICTURE,
        ..PUPIL_CLOUD
    },
    Layout { signature: &["recording id", "fixation status"], space: ON_PICTURE, ..PUPIL_CLOUD },
    Layout {
        content: Content::Samples,
        signature: &["recording id"],
        columns: [
            &[(X, "gaze position on surface x"), (Y, "gaze position on surface y")],
            PUPIL_CLOUD.columns[1],
        ],
        ..PUPIL_CLOUD
    },
    Layout {
        content: Content::Samples,
        signature: &["recording id"],
        columns: [
            &[(X, "gaze position in reference image x"), (Y, "gaze position in reference image y")],
            PUPIL_CLOUD.columns[1],
        ],
        space: ON_PICTURE,
        ..PUPIL_CLOUD
    },
    Layout { content: PUPIL_SCENE, signature: &["start timestamp [ns]", "fixation x [px]"], ..PUPIL_CLOUD },
    Layout { content: PUPIL_SCENE, signature: &["timestamp [ns]", "gaze x [px]", "azimuth"], ..PUPIL_CLOUD },
    PUPIL_CORE,
    Layout {
        content: Content::Samples,
        columns: [&[(X, "x_norm"), (Y, "y_norm"), (Time, "gaze_timestamp")], PUPIL_CORE.columns[1]],
        ..PUPIL_CORE
    },
    Layout { content: PUPIL_SCENE, signature: &["norm_pos_x", "confidence"], ..PUPIL_CORE },
    Layout {
        name: "SMI BeGaze's events",
        columns: [
            &[(X, "Location X"), (Y, "Location Y"), (Onset, "Start"), (Duration, "Duration")],
            &[(Event, "Event Type"), (Eye, "Event Type"), (Trial, "Trial"), (Name, "Image")],
        ],
        signature: &["Event Type", "Number"],
        preamble: &[(Subject, "Subject"), (Name, "Stimulus"), (Screen, "Calibration Area")],
        clock: Some(Microseconds),
        duration_unit: Microseconds,
        message: Some("# Message:"),
        ..EXPORT
    },
    Layout {
        name: "SMI BeGaze's event statistics",
        columns: [
            &[
                (X, "Fixation Position X"),
                (Y, "Fixation Position Y"),
                (Onset, "Event Start Trial Time"),
                (Duration, "Event Duration"),
            ],
            &[
                (Event, "Category"),
                (Eye, "Eye L/R"),
                (Trial, "Trial"),
                (Name, "Stimulus"),
                (Subject, "Participant"),
            ],
        ],
        has_running_clock: false,
        ..EXPORT
    },
    PLAIN,
    Layout {
        name: "a table of samples",
        content: Content::Samples,
        columns: [&[(Time, "time|timestamp|t|sample time")], PLAIN.columns[1]],
        ..PLAIN
    },
];
