//! Every operation in the OpenAPI document refuses a stranger, another organization and a lesser role.
//! One that has no entry in [`guard_of`] fails the test.

use reqwest::Method;

use crate::harness::*;

#[derive(Clone, Copy, Debug)]
enum Guard {
    /// Needs no key.
    Public,
    /// The same for any key, or about the caller alone.
    AnyKey,
    /// A list of the caller's own organization. Any member reads it, so there is no lesser role.
    OwnList,
    /// Makes something in the caller's own organization. The lesser role is a workload's own key.
    OwnCreate,
    /// Any member reads it, and it does not exist for others.
    Member,
    /// Changing it needs a role on it. A member without one gets this status.
    Role(u16),
    OrganizationAdmin,
    PlatformAdmin,
}

/// An operation's guard, and a body that is valid for it.
fn guard_of(operation: &str, path: &str, ids: &Ids) -> Option<(Guard, Value)> {
    use Guard::*;
    let name = json!({"name": "changed"});
    let roles = json!({"operation": "updateRoles", "roles": [{"username": "bob", "role": "OWNER", "shareRecipientType": "user"}]});
    let (guard, body) = match operation {
        _ if path.contains("/admin/") => (PlatformAdmin, Value::Null),
        "getLiveness" | "getReadiness" => (Public, Value::Null),
        "getVersion"
        | "getAccountInfo"
        | "listBundles"
        | "getBundle"
        | "listOwnApiKeys"
        | "listExecutionEnvironments"
        | "getExecutionEnvironment" => (AnyKey, Value::Null),
        "evaluateEntitlements" => (AnyKey, json!({"entitlements": []})),
        "listWorkloads"
        | "listArtifacts"
        | "listArtifactRepositories"
        | "listCredentials"
        | "listMembers"
        | "listBudgets"
        | "listTags"
        | "getWorkloadsOverview"
        | "listQueues"
        | "listSchedules"
        | "listVolumes"
        | "listPresets"
        | "getUsage"
        | "streamEvents" => (OwnList, Value::Null),
        "createWorkload" | "dryRunWorkload" => (OwnCreate, sample()),
        "createSchedule" => (OwnCreate, yearly("other")),
        "createArtifact" => (OwnCreate, sample_artifact()),
        "createCredential" => {
            (OwnCreate, json!({"name": "b", "credentialType": "bearer", "token": "t"}))
        }
        "createOwnApiKey" => (OwnCreate, name),
        "createCatalog" | "createCatalogFromFile" => (OwnCreate, Value::Null),
        "getWorkload"
        | "listRelatedEntities"
        | "listProtons"
        | "getProton"
        | "getProtonStatusDetails"
        | "getWorkloadSettings"
        | "getReplacement"
        | "listWorkloadHistory"
        | "listWorkloadEvents"
        | "listWorkloadLogs"
        | "downloadWorkloadLog"
        | "followWorkloadLog"
        | "listTasks"
        | "listWorkloadTraces"
        | "listWorkloadMetrics"
        | "getWorkloadResourceHistory"
        | "getWorkloadStatistics"
        | "listWorkloadKeyStatistics"
        | "getWorkloadSeries"
        | "getArtifact"
        | "getArtifactRepository"
        | "getCredential"
        | "getTag"
        | "getQueue"
        | "getSchedule"
        | "getPreset"
        | "diagnoseWorkload"
        | "listCatalogVersions"
        | "listLatestFiles"
        | "listFiles"
        | "downloadFile"
        | "getUploadStatus"
        | "listBuilds"
        | "getBuild"
        | "getBuildLog"
        | "listBuildLogs"
        | "listWorkloadRoles"
        | "listArtifactRoles"
        | "listArtifactRepositoryRoles" => (Member, Value::Null),
        "deleteWorkload"
        | "startWorkload"
        | "rerunFailedTasks"
        | "execInWorkload"
        | "forwardWorkloadPort"
        | "stopWorkload"
        | "cancelReplacement"
        | "advanceReplacement"
        | "promoteWorkload"
        | "resetWorkloadStatistics"
        | "deleteArtifactRepository"
        | "deleteSchedule"
        | "deleteVolume"
        | "deleteCredential"
        | "deleteCatalog"
        | "addVersionFromFile"
        | "createStage"
        | "uploadToStage"
        | "startBuild"
        | "deleteBuild"
        | "deleteTag" => (Role(403), Value::Null),
        "updateWorkload" | "updateArtifact" | "cloneArtifact" | "updateCredential"
        | "updateTag" => (Role(403), name),
        "updateWorkloadRoles" | "updateArtifactRoles" | "updateArtifactRepositoryRoles" => {
            (Role(403), roles)
        }
        "overwriteArtifact" => (Role(403), sample_artifact()),
        "beginReplacement" => (Role(403), json!({"artifactId": ids.artifact})),
        "rollBackWorkload" => (Role(403), json!({})),
        "updateWorkloadSettings" => (Role(403), json!({"runtime": {}})),
        "createTag" => {
            (Role(403), json!({"entityType": "workload", "entityId": ids.workload, "name": "b"}))
        }
        "applyStage" => (Role(403), json!({"stageId": ids.fill("post", "{stageId}")})),
        "deleteFiles" => (Role(403), json!({"paths": ["a"]})),
        "createVolume" => (OrganizationAdmin, json!({"name": "new", "size": "1Mi"})),
        "createWebhook" => (OrganizationAdmin, webhook()),
        "putPreset" => (OrganizationAdmin, json!({})),
        "deletePreset"
        | "revokeMemberApiKey"
        | "deleteWebhook"
        | "pingWebhook"
        | "listWebhookDeliveries" => (Role(403), Value::Null),
        "deleteArtifact" | "revokeOwnApiKey" => (Role(404), Value::Null),
        "listAuditTrail" | "listMemberApiKeys" | "listWebhooks" => (OrganizationAdmin, Value::Null),
        _ => return None,
    };
    Some((guard, body))
}

fn webhook() -> Value {
    json!({"name": "own", "url": "https://hooks.example/"})
}

fn yearly(name: &str) -> Value {
    json!({"name": name, "rules": {"cron": "0 0 29 2 *"}, "workload": as_job(sample())})
}

/// One of everything, all made by one member.
struct Ids {
    workload: String,
    artifact: String,
    environment: String,
    by_parameter: Vec<(&'static str, String)>,
}

impl Ids {
    async fn make(admin: &Client, team: &Tenant, ann: &Member) -> Self {
        let client = &ann.client;
        let version = client.upload(&zip_of(&[("Dockerfile", "FROM a")])).await.is(201);
        let stage = client.post_empty(&format!("{}/stages", catalog_path(&version))).await.is(201);
        let as_if_built = json!({"imageUri": format!("r.example/berth-{}/image", team.id), "imageBuildConfig": {"codeRef": code_ref(&version)}});
        let workload = client.create(&sample_with(as_if_built)).await;
        let read = client.patch(&workload.sub("settings"), &json!({"runtime": {}})).await.is(202);
        let artifact =
            client.get(&format!("artifacts/{}", read["candidateArtifactId"].text())).await.is(200);
        let credential = client
            .post("credentials", &json!({"name": "a", "credentialType": "bearer", "token": "t"}))
            .await
            .is(201);
        let tag = client
            .post(
                "keyValues",
                &json!({"entityType": "workload", "entityId": workload.id, "name": "a"}),
            )
            .await
            .is(201);
        team.client.put("presets/own", &json!({"description": workload.id})).await.is(200);
        let builds =
            client.post_empty(&format!("artifacts/{}/builds", artifact["id"].text())).await.is(202);
        let environment = admin
            .post("admin/executionEnvironments", &json!({"name": "a", "imageUri": "a"}))
            .await
            .is(201);
        let schedule = client.post("schedules", &yearly("own")).await.is(201);
        admin.patch(&team.path, &json!({"maxVolumeBytes": "1Gi"})).await.is(200);
        let volume =
            team.client.post("volumes", &json!({"name": "own", "size": "1Mi"})).await.is(201);
        admin
            .put("admin/policies/webhooks", &json!({"allowedAddresses": [webhook()["url"]]}))
            .await
            .is(200);
        let webhook = team.client.post("webhooks", &webhook()).await.is(201);
        let budget = admin
            .post("admin/budgets", &json!({"organizationId": team.id, "terms": {"gpuHours": 1}}))
            .await
            .is(201);
        let by_parameter = [
            ("budgetId", budget["id"].text()),
            ("webhookId", webhook["id"].text()),
            ("volumeId", volume["id"].text()),
            ("scheduleId", schedule["id"].text()),
            ("catalogId", version["catalogId"].text()),
            ("versionId", version["catalogVersionId"].text()),
            ("statusId", version["statusId"].text()),
            ("stageId", stage["stageId"].text()),
            ("buildId", builds["buildIds"][0].text()),
            ("workloadId", workload.id.as_str()),
            ("ownerId", workload.id.as_str()),
            ("protonId", read["candidateProtonIds"][0].text()),
            ("artifactId", artifact["id"].text()),
            ("repositoryId", artifact["artifactRepositoryId"].text()),
            ("credentialId", credential["credentialId"].text()),
            ("tagId", tag["id"].text()),
            ("organizationId", &team.id),
            ("userId", &ann.id),
            ("keyId", &ann.key_id),
        ];
        let by_parameter = by_parameter.map(|(parameter, id)| (parameter, id.to_owned())).to_vec();
        Self {
            workload: workload.id,
            artifact: artifact["id"].text().into(),
            environment: environment["id"].text().into(),
            by_parameter,
        }
    }

    fn fill(&self, method: &str, path: &str) -> String {
        let path = path.replace("{bundleId}", "tiny").replace("{metric}", "totalRequests");
        let path = path.replace("{kind}/{name}", "ClusterQueue/own").replace("{queueName}", "own");
        let path = path
            .replace("{environmentId}", &self.environment)
            .replace("}/file", "}/file?fileName=Dockerfile");
        let path = path.replace("{presetName}", if method == "put" { "new" } else { "own" });
        self.by_parameter
            .iter()
            .fold(path, |path, (parameter, id)| path.replace(&format!("{{{parameter}}}"), id))
    }

    fn show_in(&self, text: &str) -> bool {
        self.by_parameter.iter().any(|(_, id)| text.contains(id))
    }
}

#[tokio::test]
async fn every_operation_refuses_whom_it_should() {
    let install = Install::with(&[("BERTH_BUILD_REGISTRY", &build_prefix())]).await;
    let (team, other) = (install.tenant("team").await, install.tenant("other").await);
    let (ann, bob, agent) = (
        install.member(&team, "ann").await,
        install.member(&team, "bob").await,
        install.member(&team, "agent").await,
    );
    install
        .apply(&[document("ClusterQueue", "own", json!({})), grant(&team, "default", "own")])
        .await;
    install.fake_live_worker().await;
    let ids = Ids::make(&install.admin, &team, &ann).await;
    let as_workloads_own = format!(
        "UPDATE api_keys SET workload_id = '{}' WHERE id = '{}'",
        ids.workload, agent.key_id
    );
    install.database.execute(&as_workloads_own).await;
    install.admin.patch(&other.path, &json!({"maxVolumeBytes": "1Gi"})).await.is(200);
    let outsiders_own = other.client.create(&sample()).await;
    let stranger = Client { key: "berth_unknown".into(), ..team.client.clone() };
    let changes = async || {
        install
            .database
            .count(&format!("audit_entries WHERE organization_id = '{}'", team.id))
            .await
    };
    let before = changes().await;

    let document = team.client.get("openapi.json").await.is(200);
    for (template, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let name = operation["operationId"].text();
            let (guard, body) = guard_of(name, template, &ids)
                .unwrap_or_else(|| panic!("{name} has no access check"));
            let (method, url): (Method, _) = (
                method.to_uppercase().parse().unwrap(),
                format!("{}{}", install.api.origin, ids.fill(method, template)),
            );
            let request = |client: &Client| {
                anonymous(method.clone(), &url).bearer_auth(&client.key).json(&body)
            };
            let expect = async |who: &str, client: &Client, statuses: &[u16]| {
                let status = request(client).send().await.unwrap().status().as_u16();
                assert!(statuses.contains(&status), "{name} gave {who} {status}");
                assert!(
                    operation["responses"].get(status.to_string()).is_some(),
                    "{name} does not document {status}"
                );
            };
            let shows_nothing_to = async |client: &Client| match name {
                "streamEvents" => {
                    let first =
                        Events::open(request(client).query(&[("after", "0")])).await.next().await;
                    assert_eq!(first["workloadId"], outsiders_own.id.as_str());
                }
                "getWorkloadsOverview" => {
                    assert_eq!(
                        send(request(client).query(&[("ids", &ids.workload)])).await.is(200)["workloads"]
                            ["total"],
                        0
                    );
                }
                "createCatalogFromFile" => {
                    assert!(!ids.show_in(&client.upload(&zip_of(&[])).await.is(201).to_string()))
                }
                _ => {
                    let answer = send(request(client)).await;
                    assert!(
                        answer.status < 300 && !ids.show_in(&answer.text),
                        "{name}: {answer:?}"
                    );
                }
            };

            expect(
                "a stranger",
                &stranger,
                if matches!(guard, Guard::Public) { &[200] } else { &[401] },
            )
            .await;
            match guard {
                Guard::Public => {}
                Guard::AnyKey | Guard::OwnList => {
                    shows_nothing_to(&other.client).await;
                    expect("a member", &bob.client, &[200]).await;
                }
                Guard::OwnCreate => {
                    shows_nothing_to(&other.client).await;
                    expect("a workload", &agent.client, &[403]).await;
                }
                Guard::Member => {
                    expect("another organization", &other.client, &[404]).await;
                    // Queues are the platform's, unlike what runs in them.
                    expect(
                        "a platform admin",
                        &install.admin,
                        if name == "getQueue" { &[200] } else { &[404] },
                    )
                    .await;
                    expect("a member", &bob.client, &[200, 204]).await;
                }
                Guard::Role(refusal) => {
                    expect("another organization", &other.client, &[404]).await;
                    expect("a platform admin", &install.admin, &[404]).await;
                    expect("a member without a role", &bob.client, &[refusal]).await;
                    expect("a workload", &agent.client, &[403]).await;
                }
                Guard::OrganizationAdmin => {
                    shows_nothing_to(&other.client).await;
                    expect("a member", &bob.client, &[403]).await;
                }
                Guard::PlatformAdmin => {
                    expect("another organization", &other.client, &[403]).await;
                    expect("the organization's admin", &team.client, &[403]).await;
                }
            }
        }
    }
    assert_eq!(changes().await, before);
}
