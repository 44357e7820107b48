// Package driver reads the command line that ../../README.md describes.
package driver

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

type Client interface {
	Produce(topic string, count int, codec string)
	Consume(untilStopped context.Context, topic, group, strategy string)
	Transact(input, output, group string, count int)
}

func Run(connect func(bootstrap string) Client) {
	client, words := connect(os.Args[1]), os.Args[3:]
	switch os.Args[2] {
	case "produce":
		client.Produce(words[0], Must(strconv.Atoi(words[1])), words[2])
	case "consume":
		untilStopped, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer release()
		client.Consume(untilStopped, words[0], words[1], words[2])
	case "transact":
		client.Transact(words[0], words[1], words[2], Must(strconv.Atoi(words[3])))
	default:
		log.Fatal("unknown command ", os.Args[2])
	}
}

func Check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}
