//! What an experiment's message says about the screen, whichever tracker recorded it.

use crate::catalogue::{names_a_picture, without_parent_steps};
use crate::options::{Options, Role};
use crate::space::{PicturePosition, is_rectangle};
use crate::strings::normalised;

const PICTURE: [&str; 9] =
    ["stim", "stimulus", "stimuli", "image", "img", "picture", "pic", "scene", "photo"];
const APPEARS: [&str; 9] =
    ["on", "onset", "online", "show", "shown", "showing", "present", "presented", "displayed"];
const DISAPPEARS: [&str; 6] = ["off", "offset", "offline", "hide", "hidden", "removed"];
const STARTS: [&str; 3] = ["start", "started", "begin"];
const ENDS: [&str; 3] = ["end", "ended", "stop"];
const CROSS: [&str; 2] = ["cross", "fixcross"];
/// With "start" or "end" these are the eye's fixation, and otherwise the cross.
const FIXATION: [&str; 2] = ["fixation", "fix"];
const BLANK: [&str; 4] = ["blank", "mask", "iti", "isi"];
const OTHERS: [&str; 6] = ["display", "screen", "trial", "file", "name", "at"];

/// How surely a message marks a picture's appearance. Only a trial's surest kind counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    CrossOff,
    DisplayOn,
    SyncTime,
    PictureOn,
    /// The user named the message.
    Chosen,
}

#[derive(Clone, PartialEq)]
pub enum Cue {
    RecordingStart,
    /// Without `is_known`, the file does not say, and this is when its last gaze ended.
    RecordingEnd {
        is_known: bool,
    },
    /// EyeLink's `TRIALID`, with its number.
    TrialId(Option<u64>),
    TrialStart,
    TrialEnd,
    /// A picture is drawn. Some experiments say so before or after the trial.
    Show(String, Option<PicturePosition>),
    Onset(Mark),
    /// Experiment Builder draws a screen, which may be the picture or not.
    DrawList,
    /// EyeLink's `!V CLEAR`, which also comes before a picture.
    Clear,
    /// A cross, a mask or an empty screen.
    Blank,
    /// A picture's name, which says nothing of its time.
    Mention(String),
    /// The same as a variable's value.
    Variable(String),
    /// The value of the variable that the user chose.
    Chosen(String),
    /// The message that the user named as the picture's end.
    ChosenEnd,
}

pub fn word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < 1e15)
}

/// A number before an EyeLink message says how late it was sent. This gives that and the rest.
pub fn delayed(text: &str) -> (f64, &str) {
    let (first, rest) = word(text);
    number(first).filter(|_| !rest.is_empty()).map_or((0.0, text), |late| (late, rest))
}

/// Each cue in a message that was sent at `ms`, with its own time.
pub fn cues(ms: f64, text: &str, options: &Options) -> Vec<(f64, Cue)> {
    let from_smi = text.strip_prefix("# Message:");
    let text = from_smi.unwrap_or(text).trim();
    let (command, rest) = word(text.strip_prefix("!V ").unwrap_or(text).trim_start());
    let is = |known: &str| command.eq_ignore_ascii_case(known);
    let is_for_viewer = text.starts_with("!V ");
    let ms = ms - number(word(rest).0).filter(|_| is("SYNCTIME")).unwrap_or(0.0);
    let trial_id =
        [(command, rest), word(rest)].into_iter().find(|(key, _)| key.eq_ignore_ascii_case("TRIALID"));
    let mut cues = match trial_id {
        _ if is("TRIAL_VAR") || is("var") => Vec::from_iter(variable(word(rest), options)),
        Some((_, id)) => {
            let named = picture_in(id).map(|(name, _)| Cue::Mention(name.into()));
            [Cue::TrialId(word(id).0.parse().ok())].into_iter().chain(named).collect()
        }
        None if is("TRIAL_RESULT") => vec![Cue::TrialEnd],
        None if is("SYNCTIME") => vec![Cue::Onset(Mark::SyncTime)],
        None if is("IMGLOAD") => vec![image(rest)],
        None if is_for_viewer && is("CLEAR") => vec![Cue::Clear],
        None if is("DRAW_LIST") => vec![Cue::DrawList],
        // An interest area's label may be a picture's name.
        None if is_for_viewer && is("IAREA") => Vec::new(),
        None => in_own_words(text, from_smi.is_some(), options),
    };
    let says = |chosen: &Option<String>| chosen.as_deref().is_some_and(|words| has_words(text, words));
    if says(&options.onset_message) {
        cues.retain(|cue| !matches!(cue, Cue::Blank | Cue::Clear | Cue::TrialEnd));
        cues.iter_mut().for_each(|cue| {
            if let Cue::Mention(name) = cue {
                *cue = Cue::Show(std::mem::take(name), None);
            }
        });
        cues.push(Cue::Onset(Mark::Chosen));
    } else if says(&options.offset_message) {
        cues.push(Cue::ChosenEnd);
    }
    cues.into_iter().map(|cue| (ms, cue)).collect()
}

/// Whether a label, such as an interest period's, is that of a cross or an empty screen.
pub fn is_blank(label: &str) -> bool {
    let words = words(label);
    let is_known = |word: &String| is_in_vocabulary(word) || word == "period";
    words.iter().all(is_known) && meaning(&words, false) == Some(Cue::Blank)
}

fn has_words(text: &str, wanted: &str) -> bool {
    let text = text.to_lowercase();
    let wanted = wanted.trim().to_lowercase();
    text.match_indices(&wanted).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + wanted.len()..].starts_with(char::is_alphanumeric)
    })
}

fn is_chosen(key: &str, options: &Options) -> bool {
    options
        .column(Role::Name)
        .is_some_and(|chosen| !chosen.is_empty() && normalised(chosen) == normalised(key))
}

fn variable((key, value): (&str, &str), options: &Options) -> Option<Cue> {
    let name = || without_parent_steps(value.trim_matches(['"', '\''])).to_owned();
    match is_chosen(key, options) {
        true => Some(Cue::Chosen(name())).filter(|_| !value.is_empty()),
        false => Some(name()).filter(|name| names_a_picture(name)).map(Cue::Variable),
    }
}

/// A message such as `start_trial`, `image_onset`, `onset image=beach.jpg` or just `beach.jpg`.
fn in_own_words(text: &str, may_be_spaced_name: bool, options: &Options) -> Vec<Cue> {
    let pairs = text.split([' ', '\t', ',', ';']).filter_map(|pair| pair.split_once('='));
    let leading =
        text.split_once([':', ' ', '\t']).map(|(key, value)| (key, value.trim_start_matches([' ', '='])));
    let chosen = pairs.chain(leading).find(|(key, _)| is_chosen(key, options));
    let picture = picture_in(text);
    let others = words(picture.as_ref().map_or(text, |(_, others)| others));
    let is_plain = others.iter().all(|word| is_in_vocabulary(word));
    let meaning = meaning(&others, picture.is_some()).filter(|_| is_plain);
    let named = picture.map(|(name, _)| match meaning {
        Some(Cue::Onset(Mark::PictureOn)) => Cue::Show(name.into(), None),
        None if is_plain && !others.iter().any(|word| word == "trial") => Cue::Show(name.into(), None),
        None if may_be_spaced_name && names_a_picture(text) => Cue::Show(text.into(), None),
        _ => Cue::Mention(name.into()),
    });
    meaning.into_iter().chain(named).chain(chosen.and_then(|pair| variable(pair, options))).collect()
}

/// The first picture's name in a message, and the rest of the message.
fn picture_in(text: &str) -> Option<(&str, String)> {
    let quoted = text.split(['"', '\'']).skip(1).step_by(2);
    let token = quoted
        .chain(text.split([' ', '\t', '=', ',', ';', '"', '\'']))
        .find(|token| names_a_picture(token))?;
    // One letter before a colon is a drive, and slashes after one are an address.
    let keyed = token.split_once(':').filter(|(key, value)| key.len() > 1 && !value.starts_with("//"));
    let prefixed =
        token.split_once('_').filter(|(key, _)| ["onset", "offset"].contains(&&key.to_lowercase()[..]));
    let name = keyed.or(prefixed).map_or(token, |(_, name)| name);
    Some((without_parent_steps(name), text.replacen(name, " ", 1)))
}

/// In lower-case ASCII and without numbers. `TrialStart` and `TRIALSTART` are two words each.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in text.chars() {
        spaced.extend((previous.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.push(match character {
            _ if character.is_ascii_alphabetic() => character.to_ascii_lowercase(),
            _ if character.is_alphabetic() => '?',
            _ => ' ',
        });
        previous = character;
    }
    let apart = |word: &str| {
        let is_joint = |&at: &usize| is_in_vocabulary(&word[..at]) && is_in_vocabulary(&word[at..]);
        match (1..word.len().min(10)).find(is_joint).filter(|_| !is_in_vocabulary(word)) {
            Some(at) => vec![word[..at].to_owned(), word[at..].to_owned()],
            None => vec![word.to_owned()],
        }
    };
    spaced.split_whitespace().flat_map(apart).collect()
}

fn is_in_vocabulary(word: &str) -> bool {
    [&PICTURE[..], &APPEARS, &DISAPPEARS, &STARTS, &ENDS, &CROSS, &FIXATION, &BLANK, &OTHERS]
        .iter()
        .any(|known| known.contains(&word))
}

fn meaning(words: &[String], names_picture: bool) -> Option<Cue> {
    let has = |known: &[&str]| words.iter().any(|word| known.contains(&&word[..]));
    let begins = has(&APPEARS) || has(&STARTS);
    let ends = has(&DISAPPEARS) || has(&ENDS);
    let is_cross = has(&CROSS) || has(&FIXATION) && !has(&STARTS) && !has(&ENDS);
    let is_trial = has(&["trial"]) && !has(&PICTURE) && !has(&["display", "screen"]);
    Some(match () {
        _ if begins && ends => return None,
        _ if is_cross && ends => Cue::Onset(Mark::CrossOff),
        _ if (is_cross || has(&BLANK)) && !ends => Cue::Blank,
        _ if has(&FIXATION) || has(&BLANK) => return None,
        _ if is_trial && begins => Cue::TrialStart,
        _ if is_trial && ends => Cue::TrialEnd,
        _ if (names_picture || has(&PICTURE) || has(&["display"])) && ends => Cue::Blank,
        _ if (names_picture || has(&PICTURE)) && (begins || has(&["display"])) => Cue::Onset(Mark::PictureOn),
        _ if has(&["display"]) && begins => Cue::Onset(Mark::DisplayOn),
        _ => return None,
    })
}

/// From `FILL path`, or `CENTER` or `TOP_LEFT` with `path x y [width height]`.
fn image(text: &str) -> Cue {
    let (anchor, mut path) = word(text);
    let mut numbers = Vec::new();
    while numbers.len() < 4
        && let Some((rest, last)) = path.rsplit_once(char::is_whitespace)
        && let Some(value) = number(last)
    {
        numbers.insert(0, value);
        path = rest.trim_end();
    }
    let area = |sides| is_rectangle(sides).then_some(PicturePosition::Rectangle(sides));
    let position = match (&anchor.to_uppercase()[..], &numbers[..]) {
        ("FILL", _) => Some(PicturePosition::FullScreen),
        ("CENTER", &[x, y]) => Some(PicturePosition::CentredOn([x, y])),
        ("TOP_LEFT", &[x, y]) => Some(PicturePosition::TopLeftAt([x, y])),
        ("CENTER", &[x, y, width, height]) => area([x - width / 2.0, y - height / 2.0, width, height]),
        ("TOP_LEFT", &[x, y, width, height]) => area([x, y, width, height]),
        _ => None,
    };
    Cue::Show(without_parent_steps(path.trim_matches('"')).into(), position)
}
