//! Commands that are killed, or that run side by side.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Duration;

use gazeprint_test_server::Server;

use crate::training::TINY_MODEL;
use crate::workshop::*;

const CALIBRATE: &str = "calibrate study/fixations.json --images study/images --all -o";

fn quietly(mut command: Command) -> std::process::Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Kills `line` a little later each time, until `is_done`.
fn kill_until(workshop: &Workshop, line: &str, is_done: impl Fn() -> bool) {
    let mut delay = Duration::from_millis(20);
    while !is_done() {
        assert!(delay < Duration::from_secs(120), "{line} never finishes");
        let mut child = quietly(workshop.command(line));
        std::thread::sleep(delay);
        child.kill().unwrap();
        assert!(
            child.wait().unwrap().code().is_none_or(|code| code == 0),
            "{line} failed after being killed"
        );
        delay = delay.mul_f64(1.3);
    }
}

#[test]
fn killed_training_carries_on_to_the_same_weights() {
    let workshop = Workshop::new();
    workshop.write("tiny.toml", TINY);
    kill_until(&workshop, "train tiny.toml --data study -o killed", || {
        workshop.path("killed/model.json").exists()
    });
    assert!(workshop.read("killed/weights.safetensors") == TINY_MODEL[1]);
}

#[test]
fn killed_or_simultaneous_calibrations_leave_whole_profiles_and_a_sound_cache() {
    let workshop = Workshop::new();
    let profiles =
        |folder: &str| [0, 1, 2, 3].map(|viewer| workshop.read(&format!("{folder}/{viewer}.json")));
    succeeds(workshop.command(&format!("{CALIBRATE} alone")).env("GAZEPRINT_CACHE_MB", "0"));
    let expected = profiles("alone");

    (0..4).for_each(|viewer| workshop.write(&format!("killed/{viewer}.json"), "earlier"));
    kill_until(&workshop, &format!("{CALIBRATE} killed"), || {
        let found = profiles("killed");
        assert!(found.iter().zip(&expected).all(|(found, new)| found == new || found == b"earlier"));
        found == expected
    });

    // A cap of about half of the pictures has each evict what the other is using.
    fs::remove_dir_all(workshop.path("cache")).unwrap();
    let both = ["first", "second"].map(|folder| {
        let mut command = workshop.command(&format!("{CALIBRATE} {folder}"));
        command.env("GAZEPRINT_CACHE_MB", "1");
        quietly(command)
    });
    assert!(both.map(|mut child| child.wait().unwrap().success()) == [true; 2]);
    workshop.run(&format!("{CALIBRATE} afterwards"));
    assert!(["first", "second", "afterwards"].into_iter().all(|folder| profiles(folder) == expected));
}

#[test]
fn a_killed_download_does_not_break_the_next_one() {
    let workshop = Workshop::new();
    let predict = |hub: &str| {
        let mut command = workshop.command("predict study/images/0.png");
        command.env_remove("GAZEPRINT_BACKBONE").env("HF_ENDPOINT", hub);
        for variable in ["HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"] {
            command.env_remove(variable);
        }
        command
    };
    let stalling = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut child = quietly(predict(&format!("http://{}", stalling.local_addr().unwrap())));
    // The configuration arrives whole, and the weights in part.
    let _connections = ["config.json", "model.safetensors"].map(|file| {
        let (mut connection, _) = stalling.accept().unwrap();
        let mut request = [0; 4096];
        let length = connection.read(&mut request).unwrap();
        assert!(String::from_utf8_lossy(&request[..length]).contains(file));
        let body = fs::read(BACKBONE.join(file)).unwrap();
        write!(connection, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())
            .unwrap();
        connection.write_all(&body[..body.len().min(1 << 20)]).unwrap();
        connection
    });
    child.kill().and_then(|()| child.wait()).unwrap();

    let hub = Server::start(|path| fs::read(BACKBONE.join(path.rsplit('/').next()?)).ok());
    assert_eq!(succeeds(&mut predict(&hub.url())), workshop.run("predict study/images/0.png"));
}
