// franz-go, as ../../README.md describes.
package main

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"

	"clients/driver"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

type franz struct{ seeds kgo.Opt }

func (f franz) groupOptions(topic, group string) []kgo.Opt {
	return []kgo.Opt{
		f.seeds, kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group), kgo.DisableAutoCommit(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.HeartbeatInterval(200 * time.Millisecond),
		kgo.FetchMaxWait(100 * time.Millisecond),
	}
}

func (f franz) Produce(topic string, count int, codec string) {
	client := driver.Must(kgo.NewClient(
		f.seeds, kgo.ProducerBatchCompression(codecs[codec]), kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer client.Close()
	var records []*kgo.Record
	for number := range count {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(number % 4), Value: []byte(strconv.Itoa(number))})
	}
	driver.Check(client.ProduceSync(context.Background(), records...).FirstErr())
}

// Its default strategy is cooperative-sticky.
func (f franz) Consume(untilStopped context.Context, topic, group, strategy string) {
	options := f.groupOptions(topic, group)
	if strategy == "kip-848" {
		options = append(options, kgo.ServerSideBalancer())
	}
	client := driver.Must(kgo.NewClient(options...))
	defer client.Close()
	for fetches := client.PollFetches(untilStopped); untilStopped.Err() == nil; fetches = client.PollFetches(untilStopped) {
		driver.Check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { fmt.Println("record", string(record.Value)) })
		driver.Check(client.CommitUncommittedOffsets(context.Background()))
	}
}

func (f franz) Transact(input, output, group string, count int) {
	forever := context.Background()
	session := driver.Must(kgo.NewGroupTransactSession(
		append(f.groupOptions(input, group), kgo.TransactionalID(group), kgo.DefaultProduceTopic(output))...))
	defer session.Close()
	driver.Check(session.Begin())
	driver.Check(session.ProduceSync(forever, kgo.StringRecord("aborted")).FirstErr())
	driver.Must(session.End(forever, kgo.TryAbort))

	driver.Check(session.Begin())
	for copied := 0; copied < count; {
		for _, record := range session.PollFetches(forever).Records() {
			session.Produce(forever, kgo.SliceRecord(record.Value), func(_ *kgo.Record, err error) { driver.Check(err) })
			copied++
		}
	}
	if !driver.Must(session.End(forever, kgo.TryCommit)) {
		log.Fatal("the transaction was aborted")
	}
}

func main() {
	driver.Run(func(bootstrap string) driver.Client { return franz{kgo.SeedBrokers(strings.Split(bootstrap, ",")...)} })
}
