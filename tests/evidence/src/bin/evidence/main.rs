//! Checks on the compiled library, on the back end that it selects. See docs/testing.md.

#[cfg(target_arch = "aarch64")]
mod dit;
mod heap;
#[cfg(feature = "hybrids")]
mod hybrids;
mod limits;
mod planted;
mod process;
mod registers;
mod script;
mod stack;
mod timing;
#[cfg(feature = "trace")]
mod trace;
#[cfg(target_arch = "x86_64")]
mod valgrind;
mod wiping;

use std::process::ExitCode;

use ringless::{Algorithm, Backend};
use ringless_evidence::{Outcome, algorithms, check_digest, exchange, weight};
use script::Subject;

const USAGE: &str =
    "usage: evidence backends|hybrids|unwinding|dit | digest short|long | soak COUNT [ALGORITHM]...
       evidence limits|small-thread|wiping|valgrind|trace|timing|guard-pages|fork [SUBJECT]...
A subject is an algorithm or a planted fault. The default is every algorithm.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = Backend::selected().map_err(|error| error.to_string()).and_then(|backend| {
        run(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), backend)
    });
    outcome.map_or_else(
        |fault| {
            eprintln!("{fault}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &[&str], backend: Backend) -> Result<(), String> {
    let report = |outcome: Outcome| outcome.map(|seen| println!("{backend:?}: {seen}"));
    let report_all = |outcomes: &mut dyn Iterator<Item = Outcome>| {
        let faults: Vec<_> = outcomes.filter_map(|outcome| report(outcome).err()).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    };
    let (check, names): (fn(Subject) -> Outcome, _) = match arguments {
        ["backends"] => {
            Backend::available().for_each(|backend| println!("{backend:?}"));
            return Ok(());
        }
        ["digest", size @ ("short" | "long")] => return report(check_digest(*size == "long")),
        ["soak", count, names @ ..] => {
            let count = count.parse().map_err(|_| USAGE)?;
            let chosen = subjects(names)?.into_iter().map(Subject::algorithm);
            return report(soak(count, &chosen.collect::<Result<Vec<_>, _>>()?));
        }
        ["unwinding"] => return report(wiping::after_a_panic()),
        ["limits", names @ ..] => (limits::check, names),
        ["small-thread", names @ ..] => (limits::on_small_thread, names),
        ["wiping", names @ ..] => (wiping::check, names),
        ["timing", names @ ..] => (timing::measure, names),
        ["guard-pages", names @ ..] => (process::beside_guard_pages, names),
        ["fork", names @ ..] => (process::forks_differ, names),
        #[cfg(target_arch = "x86_64")]
        ["valgrind", names @ ..] => (valgrind::check, names),
        #[cfg(target_arch = "aarch64")]
        ["dit"] => return report(dit::check()),
        #[cfg(feature = "trace")]
        ["trace", names @ ..] => (trace::check, names),
        #[cfg(feature = "hybrids")]
        ["hybrids"] => return report_all(&mut hybrids::check()),
        _ => return Err(USAGE.into()),
    };
    report_all(&mut subjects(names)?.into_iter().map(|subject| {
        let named = |text| format!("{subject}: {text}");
        check(subject).map(named).map_err(named)
    }))
}

fn subjects(names: &[&str]) -> Result<Vec<Subject>, String> {
    let all = || algorithms().map(Subject::Algorithm);
    let find = |name: &&str| {
        let mut known = all().chain(planted::ALL.iter().map(Subject::Planted));
        known.find(|known| known.to_string() == *name).ok_or(format!("{name} is unknown\n{USAGE}"))
    };
    if names.is_empty() { Ok(all().collect()) } else { names.iter().map(find).collect() }
}

fn soak(count: u64, algorithms: &[Algorithm]) -> Outcome {
    let round =
        algorithms.iter().flat_map(|&algorithm| (0..weight(algorithm)).map(move |_| algorithm));
    (0..count)
        .zip(round.cycle())
        .try_for_each(|(case, algorithm)| exchange(algorithm, case, |_| ()))?;
    Ok(format!("{count} exchanges agree"))
}
