//! The page in Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::{TRACED, gumbomon, run, skip};

struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Json>,
    calls: u64,
    events: Vec<Json>,
    _profile: tempfile::TempDir,
}

impl Browser {
    fn start() -> Option<Browser> {
        let program = ["chromium", "chromium-browser", "google-chrome"]
            .into_iter()
            .find(|name| {
                Command::new(name)
                    .arg("--version")
                    .output()
                    .is_ok_and(|output| output.status.success())
            })?;
        let (profile, mut command) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        command.args([
            "-c",
            r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
            program,
        ]);
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        // SAFETY: `geteuid` has no preconditions.
        command.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
        let mut child = command
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Browser {
            child,
            replies,
            session: None,
            calls: 0,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        browser.session = Some(
            browser.call(
                "Target.attachToTarget",
                json!({"targetId": target["targetId"], "flatten": true}),
            )["sessionId"]
                .take(),
        );
        browser.call("Page.enable", json!({}));
        browser.call("Network.enable", json!({}));
        Some(browser)
    }

    fn receive(&mut self) -> Json {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        serde_json::from_slice(message.strip_suffix(&[0]).expect("the browser has ended")).unwrap()
    }

    fn call(&mut self, method: &str, params: Json) -> Json {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{call}\0").as_bytes())
            .unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn open(&mut self, page: &Path, width: u32) {
        self.call(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false}),
        );
        self.events.clear();
        self.call(
            "Page.navigate",
            json!({"url": format!("file://{}?{width}", page.display())}),
        );
        while self
            .events
            .iter()
            .all(|event| event["method"] != "Page.loadEventFired")
        {
            let event = self.receive();
            self.events.push(event);
        }
    }

    fn evaluate(&mut self, script: &str) -> Json {
        let mut reply = self.call(
            "Runtime.evaluate",
            json!({"expression": script, "returnByValue": true, "awaitPromise": true}),
        );
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// Clicks a link with the mouse, and gives the text of what that brought into view.
    fn follow(&mut self, link: &str) -> String {
        let at = self.evaluate(&format!(
            "{{ const link = document.querySelector({link:?}); link.scrollIntoView({{block: 'center'}});
               window.moved = new Promise(done => {{ onhashchange = done; setTimeout(done, 20000) }});
               const box = link.getClientRects()[0]; [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}),
            );
        }
        let shown = "moved.then(() => { const it = document.querySelector(':target'), y = it.getBoundingClientRect().top;
                     return y >= 0 && y < innerHeight ? it.innerText : 'out of view' })";
        self.evaluate(shown).as_str().unwrap().into()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It quits when its pipe closes, which `wait` sees to.
        self.child.wait().ok();
    }
}

#[test]
fn from_a_requirement_to_its_violation() {
    let Some(mut browser) = Browser::start() else {
        return skip("chromium is not installed");
    };
    let dir = crate::outputs::hostile_recording();
    run(gumbomon()
        .current_dir(&dir)
        .args(["report", TRACED, "-o", "demo.html"]))
    .exits(0);
    for width in [360, 1280] {
        browser.open(&dir.path().join("demo.html"), width);
        assert!(
            browser
                .evaluate("document.body.innerText")
                .as_str()
                .unwrap()
                .starts_with("AS INJECTED")
        );
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "at {width}"
        );
        let drawn = browser.evaluate("[...document.querySelectorAll('details[open] [data-series]')].filter(it => it.getBBox().width > 0).map(it => it.dataset.series)");
        assert_eq!(
            drawn,
            json!([
                "current_temp.degrees",
                "desired_temp.lower.degrees",
                "desired_temp.upper.degrees",
                "heat_control",
                "lastCmd"
            ])
        );

        let finding = browser.follow("[data-requirement=REQ_THERM_2] a");
        assert!(finding.contains("current_temp.degrees (97) is below desired_temp.lower.degrees (98), so heat_control must be Onn, and was Off"), "{finding}");
        assert!(
            browser
                .follow("#finding-2 p a")
                .contains("The lower set point is not above the upper one.")
        );
        let requests = browser
            .events
            .iter()
            .filter(|event| event["method"] == "Network.requestWillBeSent");
        assert_eq!(
            requests
                .filter(|event| !event["params"]["request"]["url"]
                    .as_str()
                    .unwrap()
                    .starts_with("data:"))
                .count(),
            1
        );
    }

    run(gumbomon().current_dir(&dir).args(["report", "run.rec"])).exits(0);
    browser.open(&dir.path().join("run.html"), 360);
    assert_eq!(
        browser.evaluate("document.querySelectorAll('script, img').length"),
        0
    );
    assert!(
        browser
            .follow("[data-requirement=Limit] a")
            .contains("<script>alert(1)</script>")
    );
}
