//! A random study, with crosses, blank screens and blinks, written in every layout and read back.

use anyhow::Result;
use gazeprint_core::{Scanpath, Size};
use gazeprint_import::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const TRIALS: u32 = 3;
const STEP_MS: u32 = 20;
/// Where each 400x300 picture is on the 1000x800 screen.
const SHOWN_IN: [f64; 4] = [100.0, 100.0, 800.0, 600.0];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Fixation,
    Blink,
    TrialStart,
    PictureOn,
    PictureOff,
    TrialEnd,
}

#[derive(Clone, Copy)]
struct Event {
    kind: Kind,
    trial: u32,
    id: usize,
    ms: u32,
    duration: u32,
    /// On the screen.
    place: [f64; 2],
    /// When its trial began, and when the picture appeared and disappeared.
    times: [u32; 3],
}

impl Event {
    fn is_on_picture(&self) -> bool {
        (self.times[1]..self.times[2]).contains(&self.ms)
    }
}

fn session(random: &mut ChaCha8Rng) -> Vec<Event> {
    let mut events = Vec::new();
    let mut ms = STEP_MS * random.random_range(1000..2000);
    for trial in 1..=TRIALS {
        let first = events.len();
        let mut add = |kind, steps: u32, place| {
            let duration = STEP_MS * steps;
            events.push(Event { kind, trial, id: events.len(), ms, duration, place, times: [0; 3] });
            ms += duration;
            ms
        };
        let start = add(Kind::TrialStart, 0, [0.0; 2]);
        add(Kind::Fixation, random.random_range(20..40), [500.0, 400.0]);
        let shown = add(Kind::PictureOn, 0, [0.0; 2]);
        for index in 0..random.random_range(3..7) {
            // Left and right in turn, so that no two in a row are near.
            let x = random.random_range(60..200) + index % 2 * 250;
            add(
                Kind::Fixation,
                random.random_range(8..25),
                [2 * x, 2 * random.random_range(60..340)].map(f64::from),
            );
            if index == 1 {
                add(Kind::Blink, 15, [0.0; 2]);
            }
        }
        let hidden = add(Kind::PictureOff, 0, [0.0; 2]);
        add(Kind::Fixation, random.random_range(20..40), [480.0, 420.0]);
        add(Kind::TrialEnd, 0, [0.0; 2]);
        events[first..].iter_mut().for_each(|event| event.times = [start, shown, hidden]);
        ms += 1000;
    }
    events
}

/// A line of a layout, with the values of an event or of its sample at `ms`.
fn fill(template: &str, viewer: &str, event: &Event, ms: u32) -> String {
    let [start, shown, hidden] = event.times.map(f64::from);
    let [x, y] = event.place;
    let ms = f64::from(ms);
    let duration = f64::from(event.duration);
    let on_picture = [(x - 100.0) / 2.0, (y - 100.0) / 2.0];
    let number = |key: &str| match key {
        "n" => f64::from(event.trial),
        "id" => event.id as f64,
        "t" => ms,
        "end" => ms + duration,
        "d" => duration,
        "in trial" => ms - start,
        "in picture" => ms - shown,
        "begun" => f64::from(event.ms) - shown,
        "start" => start,
        "shown" => shown,
        "hidden" => hidden,
        "viewing" => hidden - shown,
        "x" => x,
        "y" => y,
        "window x" => x + 40.0,
        "window y up" => 800.0 - y + 30.0,
        "x/w" => x / 1000.0,
        "y/h" => y / 800.0,
        "y/h up" => 1.0 - y / 800.0,
        "px" => on_picture[0],
        "py" => on_picture[1],
        "px%" => on_picture[0] / 4.0,
        "py%" => on_picture[1] / 3.0,
        "px/w" => on_picture[0] / 400.0,
        "py/h" => on_picture[1] / 300.0,
        _ => panic!("{key}"),
    };
    let value = |key: &str| match key.split_once(':') {
        None if key == "v" => viewer.into(),
        None if key == "on show" => {
            if event.is_on_picture() {
                format!("p{}.png", event.trial)
            } else {
                String::new()
            }
        }
        None => number(key).to_string(),
        Some((key, "s")) => (number(key) / 1e3).to_string(),
        Some((key, "us")) => (number(key) * 1e3).to_string(),
        Some((key, _)) => (number(key) * 1e6).to_string(),
    };
    let mut parts = template.split('<');
    let before = parts.next().unwrap().to_owned();
    before
        + &String::from_iter(
            parts.map(|part| part.split_once('>').map(|(key, rest)| value(key) + rest).unwrap()),
        )
}

/// Templates, with `<key>` for each value. An empty one writes nothing.
#[derive(Clone, Copy)]
struct Layout {
    /// What the summary calls it.
    format: &'static str,
    header: &'static str,
    fixation: &'static str,
    blink: &'static str,
    /// At a trial's start, its picture's appearance and disappearance, and its end.
    messages: [&'static str; 4],
    footer: &'static str,
    has_row_for_each_sample: bool,
    /// Fixations are found in the samples, and their times are then approximate.
    is_detected: bool,
    /// It has no way to say what was on show, so its users export only the time on the pictures.
    is_only_pictures: bool,
    /// It has no column for the picture, so each trial is a file, or is known by its number.
    has_file_for_each_trial: bool,
    is_unnamed: bool,
    /// It does not say where the pictures were.
    needs_fit: bool,
    has_viewing_time: bool,
}

const EVENTS: Layout = Layout {
    format: "",
    header: "",
    fixation: "",
    blink: "",
    messages: [""; 4],
    footer: "",
    has_row_for_each_sample: false,
    is_detected: false,
    is_only_pictures: false,
    has_file_for_each_trial: false,
    is_unnamed: false,
    needs_fit: true,
    has_viewing_time: true,
};
const CROPPED: Layout = Layout { is_only_pictures: true, has_viewing_time: false, ..EVENTS };
const REPEATED: Layout = Layout { has_row_for_each_sample: true, ..EVENTS };
const SAMPLES: Layout = Layout { is_detected: true, ..REPEATED };
const CROPPED_SAMPLES: Layout = Layout { is_only_pictures: true, is_unnamed: true, ..SAMPLES };
const ASC: Layout = Layout {
    format: "EyeLink .asc",
    header: "** CONVERTED FROM a.edf\nMSG 1 DISPLAY_COORDS 0 0 999 799",
    fixation: "EFIX R <t> <end> <d> <x> <y> 900",
    blink: "EBLINK R <t> <end> <d>",
    ..EVENTS
};

#[rustfmt::skip]
const LAYOUTS: &[Layout] = &[
    Layout { messages: ["MSG <t> TRIALID <n>\nSTART <t> RIGHT", "MSG <t> !V IMGLOAD CENTER p<n>.png 500 400 800 600", "MSG <t> !V CLEAR 0 0 0", "END <t>"], needs_fit: false, ..ASC },
    Layout { messages: ["MSG <t> TRIALID <n>\nSTART <t> RIGHT\nMSG <t> !V DRAW_LIST a.vcl", "MSG <t> SYNCTIME\nMSG <t> !V DRAW_LIST b.vcl", "MSG <t> !V DRAW_LIST c.vcl", "END <t>\nMSG <t> !V TRIAL_VAR scene p<n>.png\nMSG <t> TRIAL_RESULT 0"], ..ASC },
    Layout { messages: ["START <t> RIGHT", "MSG <t> start_trial", "MSG <t> var picture p<n>.png\nMSG <t> stop_trial", "END <t>"], ..ASC },
    Layout { messages: ["MSG <t> TRIALID <n>\nMSG <t> fixation_on", "MSG <t> image_onset", "MSG <t> blank_screen", ""], is_unnamed: true, ..ASC },
    Layout {
        format: "Data Viewer's fixation report",
        header: "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tTRIAL_START_TIME\tIP_START_TIME\tIP_END_TIME\tCURRENT_FIX_START\tCURRENT_FIX_DURATION\tCURRENT_FIX_X\tCURRENT_FIX_Y\tscene",
        fixation: "<v>\t<n>\t<start>\t<shown>\t<hidden>\t<in trial>\t<d>\t<x>\t<y>\tp<n>.png",
        ..EVENTS
    },
    Layout {
        format: "Data Viewer's sample report",
        header: "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tIP_START_TIME\tIP_END_TIME\tTIMESTAMP\tLEFT_GAZE_X\tLEFT_GAZE_Y\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\tSAMPLE_MESSAGE\tscene",
        fixation: "<v>\t<n>\t<shown>\t<hidden>\t<t>\t.\t.\t<x>\t<y>\t.\tp<n>.png",
        blink: "<v>\t<n>\t<shown>\t<hidden>\t<t>\t.\t.\t.\t.\t.\tp<n>.png",
        ..SAMPLES
    },
    Layout {
        format: "Tobii Pro Lab",
        header: "Recording timestamp\tParticipant name\tPresented Media name\tPresented Media position X\tPresented Media position Y\tPresented Media width\tPresented Media height\tEye movement type\tGaze event duration\tEye movement type index\tFixation point X\tFixation point Y",
        fixation: "<t:us>\t<v>\t<on show>\t100\t100\t800\t600\tFixation\t<d>\t<id>\t<x>\t<y>",
        blink: "<t:us>\t<v>\t<on show>\t100\t100\t800\t600\tEyesNotFound\t<d>\t<id>\t\t",
        needs_fit: false,
        ..REPEATED
    },
    Layout {
        format: "Tobii Pro Lab",
        header: "Recording timestamp [ms],Presented Stimulus name,Eye movement type,Gaze event duration [ms],Eye movement type index,Fixation point X [MCS norm],Fixation point Y [MCS norm]",
        fixation: "<t>,<on show>,Fixation,<d>,<id>,<px/w>,<py/h>",
        blink: "<t>,<on show>,EyesNotFound,<d>,<id>,,",
        needs_fit: false,
        ..REPEATED
    },
    Layout {
        format: "mapped onto a snapshot",
        header: "Recording timestamp [ms],Recording name,Recording media name,Gaze event duration [ms],Mapped eye movement type [a],Mapped eye movement type index [a],Mapped fixation X [a],Mapped fixation Y [a]",
        fixation: "<t>,<n>,scene.mp4,77,Fixation,<id>,<px>,<py>",
        blink: "<t>,<n>,scene.mp4,77,EyesNotFound,<id>,,",
        is_detected: false,
        needs_fit: false,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "Tobii's samples",
        header: "Recording timestamp [ms],Presented Media name,Gaze point X [DACS px],Gaze point Y [DACS px]",
        fixation: "<t>,<on show>,<x>,<y>",
        blink: "<t>,<on show>,,",
        ..SAMPLES
    },
    Layout {
        format: "Tobii Studio 3",
        header: "MediaName\tRecordingTimestamp\tFixationIndex\tGazeEventType\tGazeEventDuration\tFixationPointX (MCSpx)\tFixationPointY (MCSpx)",
        fixation: "<on show>\t<t>\t<id>\tFixation\t<d>\t<px>\t<py>",
        blink: "<on show>\t<t>\t\tUnclassified\t<d>\t\t",
        needs_fit: false,
        ..REPEATED
    },
    Layout {
        format: "Tobii Studio 2",
        header: "Subject: <v>\nFixationIndex\tTimestamp\tFixationDuration\tStimuliName\tMappedFixationPointX\tMappedFixationPointY",
        fixation: "<id>\t<t>\t<d>\t<on show>\t<px>\t<py>",
        needs_fit: false,
        has_viewing_time: false,
        ..EVENTS
    },
    Layout {
        format: "Tobii Pro SDK",
        header: "system_time_stamp,left_gaze_point_on_display_area_x,left_gaze_point_on_display_area_y",
        fixation: "<t:us>,<x/w>,<y/h>",
        blink: "<t:us>,nan,nan",
        messages: ["", "<t:us>,onset_p<n>.png", "<t:us>,offset_p<n>.png", ""],
        ..SAMPLES
    },
    Layout {
        format: "Gazepoint",
        header: "MEDIA_ID,MEDIA_NAME,TIME(2024/01/01),FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,",
        fixation: "<n>,p<n>,<in picture:s>,<x/w>,<y/h>,<begun:s>,<d:s>,<id>,1,",
        blink: "<n>,p<n>,<in picture:s>,0,0,0,0,<id>,0,",
        is_only_pictures: true,
        ..REPEATED
    },
    Layout {
        format: "Gazepoint's samples",
        header: "TIME\tBPOGX\tBPOGY\tBPOGV\tUSER",
        fixation: "<t:s>\t<x/w>\t<y/h>\t1\t",
        blink: "<t:s>\t0.5\t0.5\t0\t",
        messages: ["", "<t:s>\t0\t0\t0\tshow p<n>.png", "<t:s>\t0\t0\t0\tblank", ""],
        ..SAMPLES
    },
    Layout {
        format: "Pupil Cloud",
        header: "section id,recording id,start timestamp [ns],duration [ms],fixation detected on surface,fixation x [normalized],fixation y [normalized]",
        fixation: "s<n>,<v>,<t:ns>,<d>,true,<x/w>,<y/h>",
        is_unnamed: true,
        ..CROPPED
    },
    Layout {
        format: "Pupil Cloud",
        header: "section id,recording id,timestamp [ns],gaze detected in reference image,gaze position in reference image x [px],gaze position in reference image y [px],blink id",
        fixation: "s<n>,<v>,<t:ns>,true,<px>,<py>,",
        blink: "s<n>,<v>,<t:ns>,true,55,290,<id>",
        needs_fit: false,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "Pupil Player",
        header: "id,start_timestamp,duration,norm_pos_x,norm_pos_y,on_srf",
        fixation: "<id>,<t:s>,<d>,<x/w>,<y/h up>,True",
        is_unnamed: true,
        has_file_for_each_trial: true,
        ..CROPPED
    },
    Layout {
        format: "Pupil Player",
        header: "gaze_timestamp,x_norm,y_norm,on_surf,confidence",
        fixation: "<t:s>,<x/w>,<y/h up>,True,0.9",
        blink: "<t:s>,0.3,0.3,True,0.2",
        has_file_for_each_trial: true,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "BeGaze's events",
        header: "Subject:\t<v>\nEvent Type\tTrial\tNumber\tStart\tEnd\tDuration\tLocation X\tLocation Y",
        fixation: "Fixation L\t1\t<id>\t<t:us>\t<end:us>\t<d:us>\t<x>\t<y>",
        blink: "Blink L\t1\t<id>\t<t:us>\t<end:us>\t<d:us>",
        messages: ["", "UserEvent\t1\t<id>\t<t:us>\t# Message: p<n>.png", "UserEvent\t1\t<id>\t<t:us>\t# Message: blank", ""],
        ..EVENTS
    },
    Layout {
        format: "BeGaze's event statistics",
        header: "Trial\tStimulus\tParticipant\tCategory\tEvent Start Trial Time [ms]\tEvent Duration [ms]\tVisual Intake Position X [px]\tVisual Intake Position Y [px]",
        fixation: "Trial00<n>\t<on show>\t<v>\tVisual Intake\t<in picture>\t<d>\t<x>\t<y>",
        blink: "Trial00<n>\t<on show>\t<v>\tBlink\t<in picture>\t<d>\t-\t-",
        has_viewing_time: false,
        ..EVENTS
    },
    Layout {
        format: "SMI's samples",
        header: "## [iView]\n## Subject:\t<v>\n## Calibration Area:\t1000\t800\nTime\tType\tTrial\tL POR X [px]\tL POR Y [px]\tR POR X [px]\tR POR Y [px]",
        fixation: "<t:us>\tSMP\t<n>\t<x>\t<y>\t<x>\t<y>",
        blink: "<t:us>\tSMP\t<n>\t0.00\t0.00\t0.00\t0.00",
        messages: ["<t:us>\tMSG\t<n>\t# Message: cross", "<t:us>\tMSG\t<n>\t# Message: p<n>.png", "<t:us>\tMSG\t<n>\t# Message: blank", ""],
        ..SAMPLES
    },
    Layout {
        format: "BeGaze's raw data",
        header: "RecordingTime [ms]\tTrial\tStimulus\tParticipant\tPoint of Regard Right X [px]\tPoint of Regard Right Y [px]",
        fixation: "<t>\tTrial00<n>\t<on show>\t<v>\t<x>\t<y>",
        blink: "<t>\tTrial00<n>\t<on show>\t<v>\t0.0\t0.0",
        ..SAMPLES
    },
    Layout {
        format: "PyGaze's log of a Tobii",
        header: "display resolution: 1000x800\nTimeStamp\tEvent\tGazePointXLeft\tValidityLeft\tGazePointX\tGazePointY",
        fixation: "<t>\t\t<x>\t1\t<x>\t<y>",
        blink: "<t>\t\t-1\t0\t-1\t-1",
        messages: ["", "<t>\tstart_trial", "<t>\tvar image p<n>.png\n<t>\tstop_trial", ""],
        ..SAMPLES
    },
    Layout {
        format: "PyGaze's log of an EyeTribe",
        header: "timestamp\ttime\tfix\tstate\trawx\trawy\tavgx\tavgy\tpsize",
        fixation: "2024-01-01 10:00:00.000\t<t>\tTrue\t7\t<x>\t<y>\t<x>\t<y>\t20",
        blink: "2024-01-01 10:00:00.000\t<t>\tFalse\t8\t0.0\t0.0\t0.0\t0.0\t0",
        messages: ["MSG\t2024-01-01 10:00:00.000\t<t>\tTRIALSTART <n>\nMSG\t2024-01-01 10:00:00.000\t<t>\tIMAGENAME p<n>.png", "MSG\t2024-01-01 10:00:00.000\t<t>\timage online at 5", "MSG\t2024-01-01 10:00:00.000\t<t>\timage offline at 9", "MSG\t2024-01-01 10:00:00.000\t<t>\tTRIALEND <n>"],
        ..SAMPLES
    },
    Layout {
        format: "Gorilla",
        header: "participant_id,spreadsheet_row,time_elapsed,type,screen_index,x_pred,y_pred,face_conf,zone_name,zone_x,zone_y,zone_width,zone_height",
        fixation: "<v>,<n>,<in picture>,prediction,2,<window x>,<window y up>,1,,0,0,0,0",
        blink: "<v>,<n>,<in picture>,prediction,2,300,300,0.1,,0,0,0,0",
        messages: ["", "<v>,<n>,0,new collection screen,2,0,0,0,,0,0,0,0\n<v>,<n>,0,zone,2,0,0,0,screen,40,30,1000,800\n<v>,<n>,0,zone,2,0,0,0,Zone1,90,130,900,600", "<v>,<n>,0,End of Collection Screen,2,0,0,0,,0,0,0,0", ""],
        needs_fit: false,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "Gorilla",
        header: "Participant Private ID,Trial Number,Screen ID,Elapsed,Type,Predicted Gaze X,Predicted Gaze Y,Predicted Gaze X Normalised,Predicted Gaze Y Normalised",
        fixation: "<v>,<n>,a,<in picture>,prediction,5,5,<x/w>,<y/h up>",
        footer: "END OF FILE",
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "Labvanced",
        header: "exp_subject_id,Task_Name,times,Trial_Id,variable_name,values",
        fixation: "<v>,view,<t>,<n>,ET,<x>,<y>,<t>,0.4\n<v>,view,<t>,<n>,Mouse,7,8",
        blink: "<v>,view,<t>,<n>,ET,70,80,<t>,0",
        messages: ["", "<v>,view,<t>,<n>,frame,p<n>.png", "<v>,view,<t>,<n>,frame,blank", ""],
        ..SAMPLES
    },
    Layout {
        format: "RealEye",
        header: "item_filename,participant_id,test_item_display_order,fixation_point_x,fixation_point_y,fixation_starts_at_ms,fixation_duration_ms",
        fixation: "p<n>.png,<v>,<n>,<px%>,<py%>,<in picture>,<d>",
        needs_fit: false,
        ..CROPPED
    },
    Layout {
        format: "RealEye",
        header: "item_id,participant_id,gaze_x_percents,gaze_y_percents,gaze_timestamp_ms",
        fixation: "p<n>,<v>,<px%>,<py%>,<in picture>",
        needs_fit: false,
        is_unnamed: false,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "RealEye",
        header: "item_id,participant_id,test_browser_width_px,test_browser_height_px,test_raw_data",
        fixation: "[<x>,<y>,<in picture>,0],",
        messages: ["", "p<n>,<v>,1000,800,\"[", "[null,null,<in picture>]]\"", ""],
        is_unnamed: false,
        has_viewing_time: false,
        ..CROPPED_SAMPLES
    },
    Layout {
        format: "jsPsych",
        fixation: r#"{"x": <x>, "y": <y>, "t": <in picture>},"#,
        messages: [r##"{"trial_type": "image", "subject": "<v>", "stimulus": "p<n>.png", "stimulus_duration": <viewing>, "webgazer_targets": {"#a": {"left": 100, "top": 100, "right": 900, "bottom": 700}}, "webgazer_data": ["##, "", "", r#"{"t": <in picture>}]}"#],
        needs_fit: false,
        ..SAMPLES
    },
    Layout {
        format: "a table of fixations",
        header: "participant;image;trial;label;start time;end time;image onset;image offset;x;y",
        fixation: "<v>;p<n>.png;<n>;FIXA;<t>;<end>;<shown>;<hidden>;<px>;<py>",
        blink: "<v>;p<n>.png;<n>;BLINK;<t>;<end>;<shown>;<hidden>;5;5",
        needs_fit: false,
        ..EVENTS
    },
    Layout {
        format: "a table of samples",
        header: "subject,stimulus,time (s),x,y",
        fixation: "<v>,<on show>,<t:s>,<px>,<py>",
        blink: "<v>,<on show>,<t:s>,-32768,-32768",
        needs_fit: false,
        ..SAMPLES
    },
    Layout {
        format: "a table of samples",
        header: "time,left x,left y,right x,right y",
        fixation: "<t>,<px>,<py>,<px>,<py>",
        blink: "<t>,0,0,0,0",
        messages: ["MSG,<t>,TRIALID <n>", "MSG,<t>,stimulus_on,p<n>.png", "MSG,<t>,stimulus_off", ""],
        needs_fit: false,
        ..SAMPLES
    },
];

impl Layout {
    fn write(&self, viewer: &str, events: &[Event]) -> String {
        let mut lines = vec![fill(self.header, viewer, &events[0], 0)];
        for event in events {
            let template = match event.kind {
                Kind::Fixation | Kind::Blink if self.is_only_pictures && !event.is_on_picture() => "",
                Kind::Fixation => self.fixation,
                Kind::Blink => self.blink,
                kind => self.messages[kind as usize - Kind::TrialStart as usize],
            };
            let rows = if self.has_row_for_each_sample { (event.duration / STEP_MS).max(1) } else { 1 };
            lines.extend((0..rows).map(|row| fill(template, viewer, event, event.ms + STEP_MS * row)));
        }
        lines.push(self.footer.into());
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    fn read(&self, files: &[(String, String)]) -> Result<Vec<Scanpath>> {
        let sources = files.iter().map(|(name, text)| Source::from_bytes(name, text.as_bytes()));
        let study = read(&Vec::from_iter(sources), &Options::default())?;
        assert!(study.summary()[0].1.contains(self.format), "{:?}", study.summary());
        let fitted = Placement { screen: Some(Size::new(1000, 800)), fit: Some(Fit::In(SHOWN_IN)) };
        let mut find = |name: &str| {
            let name = if self.is_unnamed { name.replace("trial-", "p") } else { name.into() };
            Ok((name.trim_end_matches(".png").into(), Size::new(400, 300)))
        };
        Ok(study
            .place(if self.needs_fit { fitted } else { Placement::default() }, Some(&mut find))?
            .scanpaths)
    }

    /// `path` must be the trial's fixations on its picture, with times from the picture's appearance.
    fn check(&self, path: &Scanpath, trial: &[Event]) {
        let truth = Vec::from_iter(
            trial.iter().filter(|event| event.kind == Kind::Fixation && event.is_on_picture()),
        );
        let context = format!("{}: {}\n{path:?}", self.format, self.header);
        assert_eq!(path.fixations.len(), truth.len(), "{context}");
        let [_, shown, hidden] = trial[0].times;
        // The detector leaves 30 ms for each saccade.
        let slack = if self.is_detected { 30.0 } else { 0.01 };
        for ((at, onset), event) in path.fixations.iter().zip(path.onsets.as_ref().unwrap()).zip(truth) {
            let errors = [at.x - (event.place[0] - 100.0) / 2.0, at.y - (event.place[1] - 100.0) / 2.0];
            assert!(errors.iter().all(|error| error.abs() < 0.2), "{context}");
            let errors = [at.ms - f64::from(event.duration), onset - f64::from(event.ms - shown)];
            assert!(errors.iter().all(|error| error.abs() <= slack), "{context}");
        }
        if self.has_viewing_time {
            assert!((1000.0 * path.seconds.unwrap() - f64::from(hidden - shown)).abs() < 11.0, "{context}");
        }
    }

    fn check_study(&self, paths: Result<Vec<Scanpath>>, viewers: &[(&str, Vec<Event>)]) {
        let paths = paths.unwrap_or_else(|error| panic!("{}: {}\n{error:#}", self.format, self.header));
        let trials =
            viewers.iter().flat_map(|(viewer, events)| trials(events).map(move |trial| (*viewer, trial)));
        assert_eq!(paths.len(), trials.clone().count(), "{}: {}", self.format, self.header);
        for (path, (viewer, trial)) in paths.iter().zip(trials) {
            if !self.has_file_for_each_trial {
                assert_eq!(
                    (&path.subject, &path.name),
                    (&viewer.into(), &format!("p{}", trial[0].trial)),
                    "{}",
                    self.header
                );
            }
            self.check(path, trial);
        }
    }
}

fn trials(events: &[Event]) -> impl Iterator<Item = &[Event]> + Clone {
    events.chunk_by(|a, b| a.trial == b.trial)
}

fn bids(viewer: &str, events: &[Event], has_fixations: bool) -> Vec<(String, String)> {
    let samples = Layout { fixation: "<t>\t<x>\t<y>", blink: "<t>\tn/a\tn/a", ..SAMPLES };
    let fixations = Layout { fixation: "<t>\t<d:s>\tfixation", blink: "<t>\t<d:s>\tblink", ..EVENTS };
    let messages = ["", "<t:s>\tn/a\timage\tp<n>.png", "<t:s>\tn/a\tblank\tn/a", ""];
    let displays = Layout { header: "onset\tduration\ttrial_type\tstim_file", messages, ..EVENTS };
    let physio = r#"{"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "SamplingFrequency": 50,
        "StartTime": <t:s>, "x_coordinate": {"Units": "pixel"}, "EnvironmentCoordinates": "top-left"}"#;
    let files = [
        ("physio.tsv", samples.write(viewer, events)),
        ("physio.json", fill(physio, viewer, &events[0], events[0].ms)),
        ("events.tsv", displays.write(viewer, events)),
        (
            "physioevents.json",
            r#"{"Columns": ["onset", "duration", "trial_type"], "OnsetSource": "timestamp"}"#.into(),
        ),
        ("physioevents.tsv", fixations.write(viewer, events)),
    ];
    let named = |(suffix, text)| (format!("sub-{viewer}/sub-{viewer}_{suffix}"), text);
    files.into_iter().take(if has_fixations { 5 } else { 3 }).map(named).collect()
}

#[test]
fn one_study_gives_the_same_scanpaths_in_every_layout() {
    for seed in 0..5 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let viewers = ["ada", "bo"].map(|viewer| (viewer, session(&mut random)));
        for layout in LAYOUTS {
            let files =
                |(viewer, events): &(&str, Vec<Event>)| match layout.has_file_for_each_trial {
                    true => Vec::from_iter(trials(events).map(|trial| {
                        (format!("{viewer}{}.csv", trial[0].trial), layout.write(viewer, trial))
                    })),
                    false => vec![(format!("{viewer}.txt"), layout.write(viewer, events))],
                };
            layout.check_study(layout.read(&Vec::from_iter(viewers.iter().flat_map(files))), &viewers);
        }
        for has_fixations in [true, false] {
            let layout = Layout { format: "BIDS", is_detected: !has_fixations, ..EVENTS };
            let files = viewers.iter().flat_map(|(viewer, events)| bids(viewer, events, has_fixations));
            layout.check_study(layout.read(&Vec::from_iter(files)), &viewers);
        }
    }
}
