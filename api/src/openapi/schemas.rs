//! Adjusts the generated schemas so that clients generated from them are easier to use.

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::openapi::{ArrayBuilder, OpenApi, Ref, RefOr, Schema};

use super::operations;

const GENERIC_PAGE: &str = "Page_";

/// Renames page schemas. utoipa calls a page of workloads `Page_Workload` and inlines the item,
/// which gives clients a duplicate type. This makes it `WorkloadPage`, with items that refer to
/// `Workload`.
pub fn name_pages(document: &mut OpenApi) {
    let schemas = &mut document.components.get_or_insert_default().schemas;
    let pages: Vec<_> = schemas.extract_if(.., |name, _| name.starts_with(GENERIC_PAGE)).collect();
    for (name, mut page) in pages {
        let item = name.trim_start_matches(GENERIC_PAGE);
        if let RefOr::T(Schema::Object(page)) = &mut page {
            let items = ArrayBuilder::new().items(Ref::from_schema_name(item));
            page.properties.insert("data".into(), items.into());
        }
        schemas.insert(format!("{item}Page"), page);
    }

    let answers = document.paths.paths.values_mut().flat_map(operations);
    for answer in answers.flat_map(|(_, operation)| operation.responses.responses.values_mut()) {
        if let RefOr::T(answer) = answer
            && let Some(RefOr::T(json)) = answer.content.get_mut("application/json")
            && let Some(RefOr::Ref(schema)) = &mut json.schema
            && let Some((_, item)) = schema.ref_location.split_once(GENERIC_PAGE)
        {
            *schema = Ref::from_schema_name(format!("{item}Page"));
        }
    }
}

/// Adds the examples from `examples.yaml`. The OpenAPI linter checks each against its schema.
pub fn add_examples(document: &mut OpenApi) {
    let examples: BTreeMap<String, Value> =
        serde_saphyr::from_str(include_str!("examples.yaml")).unwrap_or_default();
    let schemas = &mut document.components.get_or_insert_default().schemas;
    for (name, example) in examples {
        if let Some(RefOr::T(Schema::Object(schema))) = schemas.get_mut(&name) {
            schema.examples.push(example);
        }
    }
}

/// Removes each `default` that stands beside a `$ref`. openapi-generator writes such a value into its Java
/// client as if it were code, which does not compile.
pub fn remove_defaults_of_references(document: &mut OpenApi) {
    document.components.get_or_insert_default().schemas.values_mut().for_each(remove_defaults);
}

fn remove_defaults(schema: &mut RefOr<Schema>) {
    match schema {
        RefOr::Ref(reference) => reference.default = None,
        RefOr::T(Schema::Object(object)) => {
            object.properties.values_mut().for_each(remove_defaults)
        }
        RefOr::T(Schema::AllOf(parts)) => parts.items.iter_mut().for_each(remove_defaults),
        RefOr::T(_) => {}
    }
}
