use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::{
    artifact::source::{FileTree, SourcePath, tests::tree},
    cluster::placement::Placement,
    primitives::id::{OrganizationId, RawId},
};

fn organization(number: u64) -> OrganizationId {
    RawId::new(0, number).into()
}

fn recipe(source: &FileTree, dockerfile: &[u8]) -> Result<Recipe, String> {
    Recipe::provided(
        ProvidedDockerfile::find(source, &SourcePath::dockerfile())?,
        dockerfile,
        BuildOptions::default(),
        organization(1),
    )
}

fn bases(dockerfile: &str) -> Result<String, String> {
    recipe(&tree(&["Dockerfile"], 0), dockerfile.as_bytes()).map(|recipe| recipe.bases.join(" "))
}

#[test]
fn every_way_to_name_an_image_is_found() {
    let cases = [
        ("FROM scratch", ""),
        ("from --platform=linux/amd64 \\\r\n  a:1 as One\r\nFROM one\r\nCOPY --from=0 a b", "a:1"),
        (
            "FROM a AS a\nCOPY --from=b/c x y\nRUN --mount=type=bind,from=d,target=/m true",
            "a b/c d",
        ),
        ("ARG V=\"3\" R\nARG B=py:$V-slim\nFROM ${R:-r.example}/${B}", "r.example/py:3-slim"),
        ("# FROM b\nFROM a\nRUN <<END\nFROM c\nEND\n", "a"),
        ("\u{feff}FROM a", "a"),
        ("ARG R=r/ E=\nFROM ${R:+x/}${E:+y}${E-z}${I-a}", "x/a"),
        ("FROM a AS for-amd64\nFROM b AS for-arm64\nFROM for-${TARGETARCH}", "a"),
        ("FROM unused\nFROM a\nFROM b\nCOPY --from=1 / /", "a b"),
        (
            "FROM a\nRUN cat <<A >a && python3 3<< -B <<-'C'\nFROM b\nA\n-B\n\tFROM c\n\tC\nCOPY --from=d / /",
            "a d",
        ),
        ("FROM a\nRUN echo '<<A' $((1<<2)) <<<b \\\n\n# note\n  FROM b", "a"),
        ("# escape=`\nFROM `\n a AS x\nRUN dir c:\\\nFROM x AS x", "a"),
        ("FROM a\nONBUILD COPY --from=b / /", "a"),
        ("FROM r.example:1/a:2@sha256:00", "r.example:1/a@sha256:00"),
    ];
    for (dockerfile, expected) in cases {
        assert_eq!(bases(dockerfile).as_deref(), Ok(expected), "{dockerfile}");
    }
}

fn with_options(dockerfile: &str, options: serde_json::Value) -> Result<Recipe, String> {
    let located = ProvidedDockerfile::find(&tree(&["Dockerfile"], 0), &SourcePath::dockerfile())?;
    let options = serde_json::from_value(options).unwrap();
    Recipe::provided(located, dockerfile.as_bytes(), options, organization(1))
}

#[test]
fn options_choose_the_stages_and_so_the_images() {
    let dockerfile =
        "ARG V=1\nFROM a:$V AS amd64\nFROM b AS arm64\nFROM $TARGETARCH AS Test\nFROM c";
    let cases = [
        (json!({}), "c"),
        (json!({"target": ""}), "c"),
        (json!({"target": "test"}), "a:1"),
        (json!({"target": "test", "buildArgs": {"V": "2"}}), "a:2"),
        (json!({"target": "test", "platform": "linux/arm64/v8"}), "b"),
    ];
    let fingerprints = cases.map(|(options, expected)| {
        let recipe = with_options(dockerfile, options).unwrap();
        assert_eq!(recipe.bases, [expected]);
        recipe.fingerprint(tree(&["Dockerfile"], 0))
    });
    assert!(fingerprints.iter().all_unique());
    let refusal = with_options(dockerfile, json!({"target": "prod"})).unwrap_err();
    assert!(
        refusal.ends_with(r#"no stage "prod" for the target; it has "amd64", "arm64", "Test""#)
    );
}

#[test]
fn only_the_images_own_stages_choose_its_architecture() {
    let cases = [
        ("FROM a", None),
        ("FROM --platform=linux a", None),
        ("FROM --platform=$BUILDPLATFORM a", None),
        ("FROM --platform=linux/arm64 a AS tool\nFROM b\nCOPY --from=tool / /", None),
        ("FROM --platform=linux/amd64 a", Some(Architecture::Amd64)),
        ("FROM --platform=linux/aarch64 a AS base\nFROM base", Some(Architecture::Arm64)),
    ];
    for (dockerfile, expected) in cases {
        assert_eq!(
            with_options(dockerfile, json!({})).unwrap().architecture(),
            expected,
            "{dockerfile}"
        );
    }
    let refusal = with_options("FROM --platform=linux/amd64 a", json!({"platform": "linux/arm64"}));
    assert!(refusal.unwrap_err().contains("asks for linux/amd64"));
}

#[test]
fn the_builder_gets_names_that_it_reads_as_berth_does() {
    let cases = [
        ("FROM docker.io/library/a:latest", "FROM docker.io/library/a:latest", "a"),
        (
            "FROM index.docker.io/library/a/b:1",
            "FROM index.docker.io/library/a/b:1",
            "library/a/b:1",
        ),
        ("FROM node AS node\nFROM node", "FROM node:image AS node\nFROM node", "node:image"),
        (
            "ARG I=b\nFROM scratch\nCOPY --from=$I / /\nRUN --mount=from=${I},dst=/m true",
            "ARG I=b\nFROM scratch\nCOPY --from=b / /\nRUN --mount=from=b,dst=/m true",
            "b",
        ),
    ];
    for (dockerfile, edited, context) in cases {
        let recipe = with_options(dockerfile, json!({})).unwrap();
        let plan = recipe.plan(Architecture::Amd64, organization(1)).unwrap();
        assert_eq!(plan.dockerfile, edited);
        assert_eq!(plan.bases.iter().map(|base| &base.context).join(" "), context);
    }
}

#[test]
fn a_built_image_goes_only_to_nodes_of_its_architecture() {
    let registry = BuildRegistry::try_from("r.example:5000".to_owned()).unwrap();
    let build = RawId::new(0, 7).into();
    let image = registry.image(organization(1), build, Architecture::Arm64);
    assert_eq!(architecture_of(&format!("{image}@sha256:00")), Some(Architecture::Arm64));
    assert_eq!(architecture_of(&format!("r.example/app:{build}-arm64")), None);

    let narrowed = |architectures: &[&str]| {
        let labels = architectures.iter().map(|it| json!({"labels": {"kubernetes.io/arch": it}}));
        let placement: Placement =
            serde_json::from_value(json!({"groups": labels.collect_vec()})).unwrap();
        placement
            .on(Architecture::Arm64)
            .map(|it| json!(it.groups.iter().map(|it| &it.labels).collect_vec()))
    };
    let only_arm = Some(json!([{"kubernetes.io/arch": "arm64"}]));
    assert_eq!(
        [&[][..], &["amd64", "arm64"], &["amd64"]].map(narrowed),
        [only_arm.clone(), only_arm, None]
    );
}

#[test]
fn a_faulty_dockerfile_is_refused_with_the_cause() {
    let theirs = format!("r.example/berth-{}/image", organization(2));
    let doubling = format!("ARG A=aa\n{}FROM $A", "ARG A=$A$A$A\n".repeat(100));
    let cases = [
        (String::new(), "cannot be read"),
        ("FROM a\nRUNN true".into(), "line 2"),
        ("FROM a\0".into(), "NUL"),
        ("FROM $UNSET".into(), "must look like"),
        ("FROM --platform=windows/amd64 a".into(), "not a platform"),
        ("FROM a\nRUN cat <<END\n END".into(), "heredoc of line 2"),
        ("RUN true\nFROM a".into(), "before the first FROM"),
        ("FROM --a".into(), "cannot be read"),
        (doubling, "must look like"),
        (format!("FROM {theirs}"), "another organization"),
        (format!("ARG I={theirs}\nFROM a\nCOPY --from=$I / /"), "another organization"),
        (
            (0..33).fold("FROM a\n".into(), |text, number| {
                format!("{text}COPY --from=a{number} / /\n")
            }),
            "the limit is 32",
        ),
    ];
    for (dockerfile, cause) in cases {
        let refusal = bases(&dockerfile).unwrap_err();
        assert!(refusal.contains(cause), "{dockerfile}: {refusal}");
    }
}

#[test]
fn a_fingerprint_follows_the_context_and_not_how_it_was_packed() {
    let of = |paths: &[&str], content, dockerfile: &str| {
        let source = tree(paths, content);
        recipe(&source, dockerfile.as_bytes()).unwrap().fingerprint(source)
    };
    let plain = of(&["Dockerfile", "a"], 0, "FROM a\n");
    assert_eq!(plain, of(&[".DS_Store", "app/Dockerfile", "app/a"], 0, "FROM a\r\n"));
    assert_ne!(plain, of(&["Dockerfile", "b"], 0, "FROM a\n"));
    assert_ne!(plain, of(&["Dockerfile", "a"], 1, "FROM a\n"));
    assert_ne!(plain, of(&["Dockerfile", "a"], 0, "FROM b\n"));
}

#[test]
fn a_missing_dockerfile_is_refused_with_a_hint() {
    let refusal = recipe(&tree(&["a", "Dockerfile.txt"], 0), b"").unwrap_err();
    assert_eq!(refusal, r#"the source has no file "Dockerfile", but it has "Dockerfile.txt""#);
}

#[test]
fn a_generated_dockerfile_installs_from_the_lock_file() {
    let generated = |paths: &[&str], word: &str| {
        Recipe::generated(
            &tree(paths, 0),
            "base:1",
            &["run".into(), word.into()],
            BuildOptions::default(),
            organization(1),
        )
        .unwrap()
    };
    for (file, step) in [
        ("uv.lock", "uv sync --frozen"),
        ("p/requirements.txt", "pip install"),
        ("package-lock.json", "npm ci"),
    ] {
        assert!(generated(&[file], "").dockerfile.contains(step), "{file}");
    }
    let hostile = generated(&["a"], "\nFROM other");
    assert_eq!(hostile.bases, ["base:1"]);
    assert!(!hostile.dockerfile.contains("RUN"));
    assert_eq!(generated(&["app/main.py"], "main.py").folder.as_deref(), Some("app"));
    assert_eq!(generated(&["app/main.py"], "app.main:api").folder, None);
    for (paths, word) in [
        (&["app/main.py"][..], "main:app"),
        (&["app/app.py"], "app.py"),
        (&["app/main.py"], "/app/main.py"),
        (&["app/uv.lock"], "app"),
    ] {
        assert_eq!(generated(paths, word).folder.as_deref(), Some("app"), "{word}");
    }
}

#[test]
fn a_built_image_is_only_for_its_organization() {
    let registry = BuildRegistry::try_from("r.example:5000/team/".to_owned()).unwrap();
    let image = format!("{}@sha256:00", registry.images(organization(1)));
    assert!(is_built(&image) && !is_built("r.example/berth-app/image"));
    assert_eq!(check_image(&image, Some(organization(1))), Ok(()));
    for name in [image.clone(), image.replace(registry.host(), "10.0.0.1"), "sha256:ab".into()] {
        assert!(check_image(&name, Some(organization(2))).is_err(), "{name}");
    }
    for bad in ["", "team", "https://r.example", "r.example/Team", "r.example/a:1", "r.example//a"]
    {
        assert!(BuildRegistry::try_from(bad.to_owned()).is_err(), "{bad}");
    }
}

#[test]
fn a_fuzzed_dockerfile_is_read_or_refused() {
    let samples = [
        "ARG BASE=python TAG=\"3\"\nFROM ${BASE:-alpine}:$TAG AS build\nRUN --mount=type=bind,from=tools:1 make \\\n all\nFROM scratch\nCOPY --from=build /a /b\n",
        "# escape=`\r\nFROM --platform=linux/amd64 registry.example:5000/a/b\r\nRUN <<END\r\nls\r\nEND\r\nCMD [\"a\"]\r\n",
    ];
    berth_fuzz::fuzz(&samples, |bytes| bases(&String::from_utf8_lossy(bytes)).is_ok());
}
