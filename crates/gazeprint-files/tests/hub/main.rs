//! Downloads, against a hub on the loopback interface.

mod client;
mod mock;

use std::fs;
use std::time::{Duration, Instant};

use gazeprint_files::{Downloader, download_pinned, pretrained, sha256};

use client::{Client, outcome};
use mock::{COMMIT, Fault, Hub, weights};

const NAME: &str = "lab/network";
const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const LOGIN_PAGE: &[u8] = b"<html>Please log in";

fn hub_and_client() -> (Hub, Client) {
    let hub = Hub::start();
    let client = Client::new(&hub);
    (hub, client)
}

#[test]
fn a_network_is_downloaded_once() {
    let (hub, client) = hub_and_client();
    let folder = client.loads(NAME, &[]);
    assert_eq!(folder, client.path(&format!("cache/hub/models--lab--network/snapshots/{COMMIT}")));
    assert_eq!(fs::read(folder.join(WEIGHTS)).unwrap(), weights(1));
    assert_eq!(hub.state().requests[0].path, "/lab/network/resolve/main/model.safetensors");
    assert_eq!(hub.take_downloads(), [CONFIG, WEIGHTS]);
    assert_eq!(client.loads(NAME, &[]), folder);
    assert!(hub.state().requests.is_empty());
}

#[test]
fn simultaneous_processes_share_one_download() {
    let (hub, client) = hub_and_client();
    for child in [(); 4].map(|()| client.spawn(NAME, &[])) {
        outcome(child).unwrap();
    }
    assert_eq!(hub.take_downloads(), [CONFIG, WEIGHTS]);
}

#[test]
fn a_pinned_network_must_have_its_pinned_checksums() {
    const DINOV2: &str = "facebook/dinov2-small";
    let real = pretrained(&std::env::var("GAZEPRINT_BACKBONE").unwrap_or(DINOV2.into())).unwrap();
    // The hub states the true checksum of whatever it serves.
    let (hub, client) = hub_and_client();
    client.fails(DINOV2, &[], "config.json is damaged: its SHA-256");
    hub.state().files.insert(CONFIG, real.config);
    client.fails(DINOV2, &[], "model.safetensors is damaged: its SHA-256");
    hub.state().files.insert(WEIGHTS, real.weights);
    let folder = client.loads(DINOV2, &[]);
    let revision = "/facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/";
    assert!(hub.state().requests.drain(..).all(|request| request.path.starts_with(revision)));

    fs::write(folder.join(CONFIG), "{}").unwrap();
    client.loads(DINOV2, &[]);
    assert_eq!(hub.take_downloads(), [CONFIG]);
}

#[test]
fn other_weights_must_have_the_checksum_that_the_hub_states() {
    for is_redirected in [false, true] {
        let (hub, client) = hub_and_client();
        let storage = Hub::start();
        hub.state().redirect = is_redirected.then(|| storage.url.clone());
        hub.state().etag = Some(sha256(&weights(2)));
        client.fails(NAME, &[], "damaged: its SHA-256");
        hub.state().etag = None;
        client.loads(NAME, &[]);
    }
}

#[test]
fn weights_of_zeros_are_refused_without_a_checksum() {
    let (hub, client) = hub_and_client();
    hub.state().is_file_server = true;
    hub.state().files.insert(WEIGHTS, vec![0; 1000]);
    client.fails(NAME, &[], "damaged");
    hub.state().files.insert(WEIGHTS, weights(0));
    client.fails(NAME, &[], "matrix holds only zeros");

    fs::write(client.path(CONFIG), "{}").unwrap();
    fs::write(client.path(WEIGHTS), weights(0)).unwrap();
    assert!(outcome(client.spawn(".", &[])).unwrap_err().contains("matrix holds only zeros"));
}

#[test]
fn a_bad_configuration_is_not_kept() {
    let (hub, client) = hub_and_client();
    hub.state().files.insert(CONFIG, LOGIN_PAGE.into());
    client.fails(NAME, &[], "config.json is damaged");
    hub.state().files.insert(CONFIG, b"{}".into());
    assert_eq!(fs::read(client.loads(NAME, &[]).join(CONFIG)).unwrap(), b"{}");
}

#[test]
fn a_damaged_file_in_the_cache_is_downloaded_again_once() {
    let (hub, client) = hub_and_client();
    let folder = client.loads(NAME, &[]);
    hub.take_downloads();
    for (file, damage) in [(CONFIG, LOGIN_PAGE.into()), (WEIGHTS, weights(2))] {
        let original = fs::read(folder.join(file)).unwrap();
        fs::write(folder.join(file), &damage).unwrap();
        client.fails(NAME, &[("HF_HUB_OFFLINE", "1")], "damaged");
        client.loads(NAME, &[]);
        assert_eq!(fs::read(folder.join(file)).unwrap(), original);
        assert_eq!(hub.take_downloads(), [file]);
    }
    fs::write(folder.join(CONFIG), LOGIN_PAGE).unwrap();
    hub.state().files.insert(CONFIG, LOGIN_PAGE.into());
    client.fails(NAME, &[], "damaged");
    assert_eq!(hub.take_downloads(), [CONFIG]);
}

#[test]
fn an_interrupted_download_resumes() {
    let rest = format!("{WEIGHTS} from {}", weights(1).len() / 2);
    // A file server answers the range with the whole file.
    for is_file_server in [false, true] {
        let (hub, client) = hub_and_client();
        hub.state().is_file_server = is_file_server;
        hub.state().fault = Some(Fault::Disconnect);
        client.fails(NAME, &[], "cannot download");
        assert_eq!(fs::read(client.loads(NAME, &[]).join(WEIGHTS)).unwrap(), weights(1));
        assert_eq!(hub.take_downloads(), [CONFIG, WEIGHTS, &rest]);
    }
}

#[test]
fn a_damaged_partial_download_starts_again() {
    for length in [10, 1_000_000] {
        let (hub, client) = hub_and_client();
        let partial = format!("cache/hub/models--lab--network/snapshots/{COMMIT}/{WEIGHTS}.part");
        gazeprint_files::write_atomically(&client.path(&partial), &vec![7; length]).unwrap();
        client.loads(NAME, &[]);
        assert_eq!(hub.take_downloads(), [CONFIG, &format!("{WEIGHTS} from {length}"), WEIGHTS]);
    }
}

#[test]
fn a_dead_connection_times_out() {
    let (hub, client) = hub_and_client();
    let timeout = ("HF_HUB_DOWNLOAD_TIMEOUT", "2");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_url = format!("http://{}", silent.local_addr().unwrap());
    let started = Instant::now();
    client.fails(NAME, &[timeout, ("HF_ENDPOINT", &silent_url)], "timed out");
    hub.state().fault = Some(Fault::Stall);
    client.fails(NAME, &[timeout], "timed out");
    assert!(started.elapsed() < Duration::from_secs(50));
}

#[test]
fn a_socks_proxy_is_used() {
    let (hub, client) = hub_and_client();
    let proxy = Hub::start();
    proxy.state().is_socks_proxy = true;
    client.loads(NAME, &[("ALL_PROXY", &proxy.url.replace("http", "socks5"))]);
    assert_eq!(proxy.take_downloads(), [CONFIG, WEIGHTS]);
    assert!(hub.state().requests.is_empty());
}

#[test]
fn the_hubs_variables_choose_the_cache() {
    let (_hub, client) = hub_and_client();
    let home = ("HF_HOME", "home");
    assert!(client.loads(NAME, &[home]).starts_with(client.path("home/hub")));
    assert!(client.loads(NAME, &[home, ("HF_HUB_CACHE", "models")]).starts_with(client.path("models")));
    assert!(!client.path("cache").exists());
    assert!(client.loads(NAME, &[("HF_HOME", "")]).starts_with(client.path("cache/hub")));
}

#[test]
fn offline_mode_uses_only_the_cache() {
    let (hub, client) = hub_and_client();
    for value in ["1", "TRUE"] {
        client.fails(NAME, &[("HF_HUB_OFFLINE", value)], "HF_HUB_OFFLINE");
    }
    assert!(hub.state().requests.is_empty());
    let folder = client.loads(NAME, &[("HF_HUB_OFFLINE", "0")]);
    assert_eq!(client.loads(NAME, &[("HF_HUB_OFFLINE", "1")]), folder);
}

#[test]
fn the_token_goes_only_to_the_hub() {
    let (hub, client) = hub_and_client();
    let storage = Hub::start();
    hub.state().required_token = Some("secret");
    hub.state().redirect = Some(storage.url.clone());
    storage.state().redirect = Some("/second-hop".into());
    client.fails(NAME, &[], "401");
    client.loads(NAME, &[("HF_TOKEN", "secret")]);
    assert!(storage.state().requests.iter().all(|request| request.authorization.is_none()));
    assert_eq!(storage.take_downloads(), [CONFIG, CONFIG, WEIGHTS, WEIGHTS]);
}

#[test]
fn the_hubs_headers_cannot_name_a_path() {
    let (hub, client) = hub_and_client();
    hub.state().etag = Some("../../../outside".into());
    client.loads(NAME, &[]);
    hub.state().commit = Some("../../../outside");
    assert!(client.loads("lab/other", &[]).ends_with("snapshots/main"));
    assert!(!client.path("cache/outside").exists());
}

#[test]
fn the_checksum_covers_the_configuration_and_the_weights() {
    let folder = tempfile::tempdir().unwrap();
    let [first, same, other_config, other_weights] =
        [("{}", 1), ("{}", 1), ("{ }", 1), ("{}", 2)].map(|(config, value)| {
            fs::write(folder.path().join(CONFIG), config).unwrap();
            fs::write(folder.path().join(WEIGHTS), weights(value)).unwrap();
            pretrained(folder.path().to_str().unwrap()).unwrap().sha256
        });
    assert!(first == same && first != other_config && first != other_weights);
}

#[test]
fn a_pinned_download_is_checked_and_kept() {
    let (hub, client) = hub_and_client();
    let url = format!("{}/{CONFIG}", hub.url);
    let path = client.path("downloads/file");
    let error = download_pinned(&url, &sha256(b"other"), &path).unwrap_err();
    assert!(format!("{error:#}").contains("SHA-256") && !path.exists());
    for _ in 0..2 {
        assert_eq!(download_pinned(&url, &sha256(b"{}"), &path).unwrap(), b"{}");
    }
    assert_eq!(hub.take_downloads(), [CONFIG, CONFIG]);
}

#[test]
fn endless_redirects_are_an_error() {
    let (hub, _) = hub_and_client();
    hub.state().redirect = Some(hub.url.clone());
    let error = Downloader::default().get(&format!("{}/{CONFIG}", hub.url)).unwrap_err();
    assert!(format!("{error:#}").contains("too many redirects"));
}
