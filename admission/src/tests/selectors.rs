//! A queue's `namespaceSelector`.

use super::world::*;

const NAME: &str = "kubernetes.io/metadata.name";

#[test]
fn a_selector_sees_live_labels_declared_labels_and_both_names() {
    let cases = [
        ("zone", "In", "live", true),
        ("zone", "In", "declared", false),
        ("tier", "In", "gold", true),
        ("tier", "NotIn", "gold", false),
        ("absent", "NotIn", "any", true),
        (NAME, "In", "team", true),
        (NAME, "In", "berth-0", true),
        (NAME, "In", "other", false),
        (NAME, "NotIn", "team", false),
        (NAME, "NotIn", "berth-0", false),
    ];
    for (key, operator, value, is_selected) in cases {
        let mut world =
            World::new(&scenario(&[queue("q", 1, json!({}))], &[], &[work("new", "q", 1, 0)]));
        let selector =
            json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
        let metadata = json!({"name": "team", "labels": {"tier": "gold", "zone": "declared"}});
        world.apply(&[
            queue("q", 1, json!({"namespaceSelector": selector})),
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}),
        ]);
        let live =
            [("zone", "live"), (NAME, "berth-0")].map(|(key, value)| (key.into(), value.into()));
        let organization = world.get("new").organization;
        world.simulation.inputs.labels.insert(organization, live.into());
        let expected = if is_selected { "+new:x" } else { "?new:NamespaceNotSelected" };
        assert_eq!(world.pass(), expected, "{key} {operator} {value}");
    }
}
