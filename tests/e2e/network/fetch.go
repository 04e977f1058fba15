// fetch HOST PORT: prints the body of a GET, with Go's own resolver and raw syscalls.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	reply, err := http.Get("http://" + os.Args[1] + ":" + os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(os.Stdout, reply.Body)
}
