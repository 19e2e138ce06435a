//! Which groups a server accepts.

use anyhow::{Result, ensure};
use ringless_tls::Group;
use ringless_tls::rustls::{allow_classical, kx_group, provider_with};
use rustls::crypto::SupportedKxGroup;
use rustls::crypto::aws_lc_rs::DEFAULT_KX_GROUPS;

use super::client::{Client, Failure};
use super::report::GroupFacts;
use crate::output::{print, print_json, table};

/// Tries the groups `named`, or else all of ours and the usual ones.
pub(super) fn run(client: &Client, named: &[Group], json: bool) -> Result<()> {
    let (ours, usual) =
        if named.is_empty() { (Group::ALL, DEFAULT_KX_GROUPS) } else { (named, &[][..]) };
    let mut accepted = Vec::new();
    for group in ours.iter().copied().map(kx_group).chain(usual.iter().copied()) {
        accepted.extend(offer(client, group)?);
    }
    let is_accepted =
        |group: &Group| accepted.iter().any(|facts| facts.code_point == group.code_point());
    let refused: Vec<Group> = ours.iter().copied().filter(|group| !is_accepted(group)).collect();
    let older = served_unsalted(client, &refused);
    if json {
        let older: Vec<_> = older.iter().map(|(salted, _)| salted.name()).collect();
        print_json(
            &serde_json::json!({ "server": client.target.to_string(), "accepted": accepted, "unsalted_only": older }),
        )?;
    } else if !accepted.is_empty() {
        let row = |facts: &GroupFacts| {
            vec![
                facts.name.clone(),
                format!("{:#06x}", facts.code_point),
                facts.description.clone(),
            ]
        };
        print(
            table(&["Accepted group", "Code point", "Strength"], accepted.iter().map(row))
                + &note(&older)
                + "\n",
        )?;
    }
    let any = accepted.iter().any(|facts| facts.post_quantum);
    ensure!(any, "{} accepts none of the post-quantum groups tried{}", client.target, note(&older));
    Ok(())
}

/// A note, if the server gives some of these `refused` names their older meaning.
pub(super) fn older_names(client: &Client, refused: &[Group]) -> String {
    note(&served_unsalted(client, refused))
}

/// The salted groups whose unsalted twin the server accepts, with that twin.
fn served_unsalted(client: &Client, refused: &[Group]) -> Vec<(Group, Group)> {
    let twin = |salted: &Group| {
        let name = salted.name().replace("frodo", "efrodo");
        Group::ALL.iter().find(|group| group.name() == name).map(|twin| (*salted, *twin))
    };
    let served = |(_, twin): &(Group, Group)| matches!(offer(client, kx_group(*twin)), Ok(Some(_)));
    refused.iter().filter_map(twin).filter(served).collect()
}

fn note(pairs: &[(Group, Group)]) -> String {
    let line = |(salted, twin): &(Group, Group)| {
        format!(
            "\nThe server accepts {twin} but not {salted}. If its configuration says {salted}, it speaks the \
             older, unsalted meaning of that name, as oqs-provider did up to 0.11: use --group {twin}."
        )
    };
    pairs.iter().map(line).collect()
}

fn offer(
    client: &Client,
    group: &'static dyn SupportedKxGroup,
) -> Result<Option<GroupFacts>, Failure> {
    let mut provider = provider_with([]);
    if group.usable_for_version(rustls::ProtocolVersion::TLSv1_2) {
        provider = allow_classical(provider);
    }
    provider.kx_groups = vec![group];
    match client.connect(provider, &[]) {
        Ok(report) => Ok(Some(report.group)),
        Err(Failure::NothingInCommon(_)) => Ok(None),
        Err(failure) => Err(failure),
    }
}
