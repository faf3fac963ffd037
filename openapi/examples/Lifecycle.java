import berth.ApiClient;
import berth.ApiException;
import berth.api.WorkloadsApi;
import berth.model.ArtifactInput;
import berth.model.ArtifactSpec;
import berth.model.Container;
import berth.model.ContainerGroup;
import berth.model.GroupRuntime;
import berth.model.Problem;
import berth.model.Runtime;
import berth.model.Workload;
import berth.model.WorkloadInput;
import berth.model.WorkloadStatus;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.UUID;

/** Runs a container, calls it and removes it, with the generated Java client. */
class Lifecycle {
  public static void main(String[] arguments) throws Exception {
    var authorization = "Bearer " + System.getenv("BERTH_TOKEN");
    var client = new ApiClient();
    client.updateBaseUri(System.getenv("BERTH_URL"));
    client.setRequestInterceptor(request -> request.header("Authorization", authorization));
    var workloads = new WorkloadsApi(client);

    var container =
        new Container().primary(true).port(8080).imageUri(System.getenv("BERTH_SAMPLE_IMAGE"));
    var group = new ContainerGroup().addContainersItem(container);
    var size = new GroupRuntime().addResourceBundlesItem("cpu.tiny");
    var input =
        new WorkloadInput()
            .name("from-java")
            .artifact(
                new ArtifactInput()
                    .name("hello")
                    .spec(new ArtifactSpec().addContainerGroupsItem(group)))
            .runtime(new Runtime().addContainerGroupsItem(size));
    var preview = workloads.dryRunWorkload(input, null);
    System.out.println("Java: would be admitted: " + preview.getAdmitted());
    Workload workload = workloads.createWorkload(input, UUID.randomUUID().toString(), null);
    waitFor(workloads, workload.getId(), WorkloadStatus.RUNNING);

    var call =
        HttpRequest.newBuilder(URI.create(workload.getEndpoint()))
            .header("Authorization", authorization);
    var answer = client.getHttpClient().send(call.build(), HttpResponse.BodyHandlers.ofString());
    System.out.println("Java: " + answer.body().strip());

    workloads.stopWorkload(workload.getId(), null);
    waitFor(workloads, workload.getId(), WorkloadStatus.STOPPED);
    workloads.deleteWorkload(workload.getId(), null);
    try {
      workloads.getWorkload(workload.getId());
    } catch (ApiException refusal) {
      var problem = client.getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
      System.out.println("Java: " + problem.getMessage());
    }
  }

  static void waitFor(WorkloadsApi workloads, String id, WorkloadStatus wanted) throws Exception {
    for (var workload = workloads.getWorkload(id);
        workload.getStatus() != wanted;
        workload = workloads.getWorkload(id)) {
      if (workload.getStatus() == WorkloadStatus.ERRORED) {
        throw new IllegalStateException(workload.getStatusDetails().getSummary());
      }
      Thread.sleep(500);
    }
  }
}
