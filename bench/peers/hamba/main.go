// Reads a line of JSON, {schema, payloads in hex}. For each line after that, decodes every
// payload to Go's maps and slices and prints the seconds that it took.
package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/hamba/avro/v2"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	// The collector shares the one thread, as in the other contenders.
	runtime.GOMAXPROCS(1)

	var job struct {
		Schema   string
		Payloads []string
	}
	input := bufio.NewReader(os.Stdin)
	line, err := input.ReadBytes('\n')
	check(err)
	check(json.Unmarshal(line, &job))
	schema := avro.MustParse(job.Schema)
	payloads := make([][]byte, len(job.Payloads))
	for i, digits := range job.Payloads {
		payloads[i], err = hex.DecodeString(digits)
		check(err)
	}

	for rounds := bufio.NewScanner(input); rounds.Scan(); {
		start := time.Now()
		for _, payload := range payloads {
			var event any
			check(avro.Unmarshal(schema, payload, &event))
		}
		fmt.Println(time.Since(start).Seconds())
	}
}
