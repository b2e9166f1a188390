//! Each maker's tables. The first layout whose columns are all there reads the file.

use crate::options::Role::{self, *};
use crate::options::TimeUnit::{self, Microseconds, Milliseconds};
use crate::options::{self, Origin, Units};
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
    /// A row for each trial, with its samples as JSON in the `X` column.
    RealEyeTrials,
    /// Places in a camera that moves with the head, with what to do about it.
    SceneCamera(&'static str),
}

/// What a maker's tables do that no column describes.
#[derive(Clone, Copy, PartialEq)]
pub enum Quirk {
    None,
    /// SMI's messages name the pictures, and have rows of their own that give their trial.
    MessageRows,
    /// Tobii's duration is that of the unmapped event, so a mapped fixation lasts as long as its rows.
    MappedFixations,
    /// Gorilla gives the screen's rectangle and the picture's in rows of their own.
    Zones,
    /// Labvanced has a row for each value of any variable. Gaze is x, y, a time and a confidence, under one title.
    Variables,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub name: &'static str,
    pub content: Content,
    /// Titles that must all be present, and distinguish it from other layouts.
    pub signature: &'static [&'static str],
    /// Titles that must all be absent.
    pub unless: &'static [&'static str],
    /// The titles of x and y, where each eye has its own.
    pub eyes: &'static [(options::Eye, &'static str, &'static str)],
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
    /// The `Event` of the rows that are samples, if others are not.
    pub sample_type: Option<&'static str>,
    /// Gaze with a lower `Confidence` is lost.
    pub least_confidence: f64,
    pub is_from_webcam: bool,
    pub quirk: Quirk,
    /// How the summary describes rows whose `Valid` is false.
    pub invalid: &'static str,
}

const EXPORT: Layout = Layout {
    name: "",
    content: Content::Fixations,
    signature: &[],
    unless: &[],
    eyes: &[],
    columns: [&[], &[]],
    preamble: &[],
    space: Space::pixels(Frame::Screen),
    clock: Some(Milliseconds),
    duration_unit: Milliseconds,
    has_running_clock: true,
    repeats_fixations: false,
    is_plain: false,
    sample_type: None,
    // Pupil Labs' threshold for useful data.
    least_confidence: 0.6,
    is_from_webcam: false,
    quirk: Quirk::None,
    invalid: "rows marked as invalid",
};
const FRACTIONS: Space = Space { units: Units::Fractions, ..EXPORT.space };
const SAMPLES: Layout = Layout { content: Content::Samples, ..EXPORT };
const ON_PICTURE: Space = Space::pixels(Frame::Picture);

const TOBII: Columns = &[
    (Name, "Presented Media name|Presented Stimulus name|MediaName"),
    (Subject, "Participant name"),
    (Trial, "Recording name"),
    (Time, "Recording timestamp"),
    (Duration, "Eye movement event duration|Gaze event duration"),
    (Event, "Eye movement type|GazeEventType"),
    (Id, "Eye movement type index|FixationIndex"),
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
        &[(Name, "MEDIA_NAME"), (Trial, "MEDIA_ID"), (Time, "TIME"), (Message, "USER")],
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
    signature: &["fixation detected on surface"],
    columns: [
        &[(X, "fixation x"), (Y, "fixation y")],
        &[
            (Subject, "recording id"),
            (Trial, "section id"),
            (Time, "start timestamp|timestamp"),
            (Duration, "duration"),
            (Blink, "blink id"),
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
    signature: &["on_surf|on_srf"],
    columns: [
        &[
            (X, "norm_pos_x"),
            (Y, "norm_pos_y"),
            (Onset, "start_timestamp"),
            (Duration, "duration"),
            (Id, "fixation_id|id"),
        ],
        &[(Valid, "on_surf|on_srf"), (Confidence, "confidence")],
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
            (Onset, "onset|start time|start t|fixation start|fix start|fixation onset|start|time|timestamp"),
            (End, "end time|end t|fixation end|fix end|end|offset"),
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
            (
                Event,
                "event|event type|type|eye movement type|label|event label|category|class|classification|kind",
            ),
            (Valid, "valid|is valid|gaze valid|on surface"),
            (Confidence, "confidence|conf|gaze confidence"),
            (Blink, "blink|is blink|in blink"),
            (Message, "message|messages|msg|marker"),
            (Shown, "stimulus onset|stim onset|image onset|picture onset"),
            (Hidden, "stimulus offset|stim offset|image offset|picture offset"),
            (Section, "phase|trial phase|period|epoch|display|screen name"),
            (TargetImage, "target image"),
            (Split, "split"),
            (Webcam, "webcam"),
        ],
    ],
    space: Space::pixels(Frame::Unspecified),
    has_running_clock: false,
    is_plain: true,
    ..EXPORT
};

const PLAIN_SAMPLES: Layout = Layout {
    name: "a table of samples",
    content: Content::Samples,
    columns: [&[(Time, "time|timestamp|t|sample time"), (Valid, "validity")], PLAIN.columns[1]],
    ..PLAIN
};
const DATA_VIEWER: Columns = &[
    (Subject, "RECORDING_SESSION_LABEL|DATA_FILE"),
    (Trial, "TRIAL_INDEX|TRIAL_LABEL"),
    (Section, "IP_LABEL|IP_INDEX"),
    (Shown, "IP_START_TIME"),
    (Hidden, "IP_END_TIME"),
];
const SMI_PREAMBLE: Columns = &[(Subject, "Subject"), (Name, "Stimulus"), (Screen, "Calibration Area")];
const GORILLA: Layout = Layout {
    name: "Gorilla",
    columns: [
        &[
            (X, "x_pred ()"),
            (Y, "y_pred ()"),
            (Left, "zone_x ()"),
            (Top, "zone_y ()"),
            (Width, "zone_width ()"),
            (Height, "zone_height ()"),
        ],
        &[
            (Subject, "participant_id|Participant Private ID"),
            (Trial, "spreadsheet_row|Trial Number|Trial Count|Spreadsheet Index"),
            (Section, "screen_index|Screen ID"),
            (Time, "time_elapsed|Elapsed"),
            (Event, "type"),
            (Confidence, "face_conf"),
        ],
    ],
    space: Space { origin: Origin::BottomLeft, ..EXPORT.space },
    has_running_clock: false,
    sample_type: Some("prediction"),
    least_confidence: 0.5,
    is_from_webcam: true,
    quirk: Quirk::Zones,
    ..SAMPLES
};
const REALEYE: Layout = Layout {
    name: "RealEye",
    signature: &["fixation_starts_at_ms"],
    columns: [
        &[
            (X, "fixation_point_x"),
            (Y, "fixation_point_y"),
            (Onset, "fixation_starts_at_ms"),
            (End, "fixation_ends_at_ms"),
            (Duration, "fixation_duration_ms"),
        ],
        &[
            (Name, "item_filename|item_id"),
            (Subject, "participant_id|tester_id"),
            (Trial, "test_item_display_order"),
            (Section, "exposure_number"),
        ],
    ],
    space: Space { units: Units::Percent, ..ON_PICTURE },
    has_running_clock: false,
    is_from_webcam: true,
    ..EXPORT
};

pub static LAYOUTS: &[Layout] = &[
    Layout { name: "jsPsych", content: Content::JsPsych, signature: &[crate::jspsych::GAZE], ..EXPORT },
    Layout {
        name: "Tobii Pro Lab, mapped onto a snapshot",
        columns: [
            &[
                (X, "Mapped fixation X"),
                (Y, "Mapped fixation Y"),
                (Event, "Mapped eye movement type"),
                (Id, "Mapped eye movement type index"),
            ],
            &[
                (Name, "Presented Media name|Presented Stimulus name"),
                (Subject, "Participant name"),
                (Trial, "Recording name"),
                (Time, "Recording timestamp"),
                (Duration, "Eye movement event duration|Gaze event duration"),
            ],
        ],
        space: ON_PICTURE,
        quirk: Quirk::MappedFixations,
        ..PRO_LAB
    },
    Layout {
        signature: &["Recording timestamp", "Gaze point 3D X|Pupil position left X|Gyro X|Accelerometer X"],
        ..GLASSES
    },
    Layout {
        signature: &["Recording timestamp", "Recording media name"],
        unless: &["Presented Media name", "Presented Stimulus name"],
        ..GLASSES
    },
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
                (Eye, "EYE_USED"),
                (TrialStart, "TRIAL_START_TIME"),
            ],
            DATA_VIEWER,
        ],
        has_running_clock: false,
        ..EXPORT
    },
    Layout {
        name: "EyeLink Data Viewer's sample report",
        signature: &["RECORDING_SESSION_LABEL|DATA_FILE|TRIAL_INDEX|SAMPLE_INDEX|SAMPLE_MESSAGE"],
        eyes: &[
            (options::Eye::Left, "LEFT_GAZE_X", "LEFT_GAZE_Y"),
            (options::Eye::Right, "RIGHT_GAZE_X", "RIGHT_GAZE_Y"),
            (options::Eye::Both, "AVERAGE_GAZE_X", "AVERAGE_GAZE_Y"),
        ],
        columns: [&[(Time, "TIMESTAMP"), (Message, "SAMPLE_MESSAGE")], DATA_VIEWER],
        ..SAMPLES
    },
    Layout {
        name: "PyGaze's log of a Tobii",
        signature: &["GazePointXLeft", "ValidityLeft"],
        columns: [&[(X, "GazePointX"), (Y, "GazePointY"), (Time, "TimeStamp"), (Message, "Event")], &[]],
        preamble: &[(Screen, "display resolution")],
        ..SAMPLES
    },
    Layout {
        name: "PyGaze's log of an EyeTribe",
        signature: &["avgx", "psize"],
        columns: [&[(X, "rawx"), (Y, "rawy"), (Time, "time")], &[]],
        preamble: &[(Screen, "display resolution")],
        ..SAMPLES
    },
    Layout {
        name: "Tobii Pro SDK's samples",
        eyes: &[
            (options::Eye::Left, "left_gaze_point_on_display_area_x", "left_gaze_point_on_display_area_y"),
            (options::Eye::Right, "right_gaze_point_on_display_area_x", "right_gaze_point_on_display_area_y"),
        ],
        columns: [&[(Time, "system_time_stamp|device_time_stamp")], &[]],
        space: FRACTIONS,
        clock: Some(Microseconds),
        ..SAMPLES
    },
    GAZEPOINT,
    Layout {
        name: "Gazepoint's samples",
        content: Content::Samples,
        columns: [&[(X, "BPOGX"), (Y, "BPOGY"), (Valid, "BPOGV")], GAZEPOINT.columns[1]],
        ..GAZEPOINT
    },
    PUPIL_CLOUD,
    Layout { signature: &["fixation detected in reference image"], space: ON_PICTURE, ..PUPIL_CLOUD },
    Layout { signature: &["recording id", "fixation status"], space: ON_PICTURE, ..PUPIL_CLOUD },
    Layout {
        content: Content::Samples,
        signature: &[],
        columns: [
            &[(X, "gaze position on surface x"), (Y, "gaze position on surface y")],
            PUPIL_CLOUD.columns[1],
        ],
        ..PUPIL_CLOUD
    },
    Layout {
        content: Content::Samples,
        signature: &[],
        columns: [
            &[(X, "gaze position in reference image x"), (Y, "gaze position in reference image y")],
            PUPIL_CLOUD.columns[1],
        ],
        space: ON_PICTURE,
        ..PUPIL_CLOUD
    },
    Layout { content: PUPIL_SCENE, signature: &["start timestamp [ns]", "fixation x [px]"], ..PUPIL_CLOUD },
    Layout {
        content: PUPIL_SCENE,
        signature: &["timestamp [ns]", "gaze x [px]"],
        unless: &["name", "image", "stimulus", "picture"],
        ..PUPIL_CLOUD
    },
    PUPIL_CORE,
    Layout {
        content: Content::Samples,
        columns: [&[(X, "x_norm"), (Y, "y_norm"), (Time, "gaze_timestamp")], PUPIL_CORE.columns[1]],
        ..PUPIL_CORE
    },
    Layout {
        content: PUPIL_SCENE,
        signature: &["norm_pos_x", "confidence|base_data|world_index"],
        ..PUPIL_CORE
    },
    Layout {
        name: "SMI BeGaze's events",
        columns: [
            &[(X, "Location X"), (Y, "Location Y"), (Onset, "Start"), (Duration, "Duration")],
            &[(Event, "Event Type"), (Eye, "Event Type"), (Trial, "Trial"), (Name, "Image")],
        ],
        signature: &["Event Type", "Number"],
        preamble: SMI_PREAMBLE,
        clock: Some(Microseconds),
        duration_unit: Microseconds,
        quirk: Quirk::MessageRows,
        ..EXPORT
    },
    Layout {
        name: "SMI's samples",
        eyes: &[
            (options::Eye::Left, "L POR X", "L POR Y"),
            (options::Eye::Right, "R POR X", "R POR Y"),
            (options::Eye::Both, "B POR X", "B POR Y"),
        ],
        columns: [&[(Time, "Time"), (Event, "Type"), (Trial, "Trial"), (Name, "Stimulus")], &[]],
        preamble: SMI_PREAMBLE,
        clock: Some(Microseconds),
        sample_type: Some("SMP"),
        quirk: Quirk::MessageRows,
        ..SAMPLES
    },
    Layout {
        name: "SMI BeGaze's event statistics",
        columns: [
            &[
                (X, "Fixation Position X|Visual Intake Position X"),
                (Y, "Fixation Position Y|Visual Intake Position Y"),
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
    Layout {
        name: "SMI BeGaze's raw data",
        eyes: &[
            (options::Eye::Left, "Point of Regard Left X", "Point of Regard Left Y"),
            (options::Eye::Right, "Point of Regard Right X", "Point of Regard Right Y"),
            (options::Eye::Both, "Point of Regard Binocular X", "Point of Regard Binocular Y"),
        ],
        columns: [
            &[(Time, "RecordingTime"), (Trial, "Trial"), (Name, "Stimulus"), (Subject, "Participant")],
            &[],
        ],
        ..SAMPLES
    },
    GORILLA,
    Layout {
        columns: [
            &[
                (X, "x_pred_normalised|Predicted Gaze X Normalised"),
                (Y, "y_pred_normalised|Predicted Gaze Y Normalised"),
            ],
            GORILLA.columns[1],
        ],
        ..GORILLA
    },
    Layout {
        name: "Labvanced",
        signature: &["variable_name"],
        columns: [
            &[
                (X, "values|value"),
                (Y, "values|value"),
                (Time, "times|timestamp|time"),
                (Event, "variable_name"),
            ],
            &[
                (Subject, "exp_subject_id|rec_session_id"),
                (Trial, "Trial_Id|Trial_Nr"),
                (Section, "Task_Name|Task_Nr"),
            ],
        ],
        least_confidence: f64::MIN_POSITIVE,
        is_from_webcam: true,
        quirk: Quirk::Variables,
        ..SAMPLES
    },
    REALEYE,
    Layout {
        content: Content::Samples,
        signature: &[],
        columns: [
            &[(X, "gaze_x_percents"), (Y, "gaze_y_percents"), (Time, "gaze_timestamp_ms")],
            REALEYE.columns[1],
        ],
        unless: &["subject", "name", "image"],
        ..REALEYE
    },
    Layout {
        content: Content::RealEyeTrials,
        signature: &["test_raw_data"],
        columns: [
            &[
                (X, "test_raw_data"),
                (ScreenWidth, "test_browser_width"),
                (ScreenHeight, "test_browser_height"),
            ],
            REALEYE.columns[1],
        ],
        space: EXPORT.space,
        ..REALEYE
    },
    PLAIN,
    PLAIN_SAMPLES,
    Layout {
        eyes: &[
            (
                options::Eye::Left,
                "left x|x left|left gaze x|gaze x left|gaze left x|lx",
                "left y|y left|left gaze y|gaze y left|gaze left y|ly",
            ),
            (
                options::Eye::Right,
                "right x|x right|right gaze x|gaze x right|gaze right x|rx",
                "right y|y right|right gaze y|gaze y right|gaze right y|ry",
            ),
        ],
        ..PLAIN_SAMPLES
    },
];
