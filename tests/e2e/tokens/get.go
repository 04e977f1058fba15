// get URL: prints the protocol and the body of a GET that carries $API_TOKEN.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	request, _ := http.NewRequest("GET", os.Args[1], nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("API_TOKEN"))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Proto)
	io.Copy(os.Stdout, reply.Body)
}
