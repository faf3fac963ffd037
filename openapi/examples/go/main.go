// Runs a container, calls it and removes it, with the generated Go client.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"berth"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func authorize(_ context.Context, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+os.Getenv("BERTH_TOKEN"))
	return nil
}

func waitFor(ctx context.Context, client *berth.ClientWithResponses, id berth.WorkloadID, wanted berth.WorkloadStatus) {
	for {
		answer := must(client.GetWorkloadWithResponse(ctx, id))
		if answer.JSON200 == nil || answer.JSON200.Status == berth.WorkloadStatusErrored {
			log.Fatalf("%s", answer.Body)
		}
		if answer.JSON200.Status == wanted {
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func main() {
	ctx := context.Background()
	client := must(berth.NewClientWithResponses(os.Getenv("BERTH_URL"), berth.WithRequestEditorFn(authorize)))

	container := berth.Container{Primary: new(true), Port: new(int32(8080)), ImageURI: new(os.Getenv("BERTH_SAMPLE_IMAGE"))}
	spec := berth.ArtifactSpec{ContainerGroups: []berth.ContainerGroup{{Containers: []berth.Container{container}}}}
	created := must(client.CreateWorkloadWithResponse(ctx, nil, berth.WorkloadInput{
		Name:     "from-go",
		Artifact: &berth.ArtifactInput{Name: "hello", Spec: spec},
		Runtime:  &berth.Runtime{ContainerGroups: &[]berth.GroupRuntime{{ResourceBundles: &[]string{"cpu.tiny"}}}},
	}))
	workload := created.JSON201
	if workload == nil {
		log.Fatalf("%s", created.Body)
	}
	waitFor(ctx, client, workload.ID, berth.WorkloadStatusRunning)

	request := must(http.NewRequestWithContext(ctx, http.MethodGet, *workload.Endpoint, nil))
	_ = authorize(ctx, request)
	answer := must(http.DefaultClient.Do(request))
	defer answer.Body.Close()
	fmt.Printf("Go: %s", must(io.ReadAll(answer.Body)))

	must(client.StopWorkloadWithResponse(ctx, workload.ID, nil))
	waitFor(ctx, client, workload.ID, berth.WorkloadStatusStopped)
	must(client.DeleteWorkloadWithResponse(ctx, workload.ID, nil))
	gone := must(client.GetWorkloadWithResponse(ctx, workload.ID))
	fmt.Println("Go:", gone.JSON404.Message)
}
