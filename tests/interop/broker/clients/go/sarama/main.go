// Sarama, as ../../README.md describes, with the protocol versions that it picks by default.
package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"clients/driver"

	"github.com/IBM/sarama"
)

var strategies = map[string]sarama.BalanceStrategy{
	"range": sarama.NewBalanceStrategyRange(), "roundrobin": sarama.NewBalanceStrategyRoundRobin(),
}

type client struct {
	brokers []string
	config  *sarama.Config
}

func connect(bootstrap string) driver.Client {
	config := sarama.NewConfig()
	config.Net.MaxOpenRequests = 1
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Interval = 100 * time.Millisecond
	config.Consumer.Group.Heartbeat.Interval = 200 * time.Millisecond
	return client{strings.Split(bootstrap, ","), config}
}

func (c client) Produce(topic string, count int, codec string) {
	driver.Check(c.config.Producer.Compression.UnmarshalText([]byte(codec)))
	producer := driver.Must(sarama.NewSyncProducer(c.brokers, c.config))
	var messages []*sarama.ProducerMessage
	for number := range count {
		value := sarama.StringEncoder(strconv.Itoa(number))
		messages = append(messages, &sarama.ProducerMessage{Topic: topic, Partition: int32(number % 4), Value: value})
	}
	driver.Check(producer.SendMessages(messages))
	driver.Check(producer.Close())
}

type printer struct{}

func (printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Println("record", string(message.Value))
		session.MarkMessage(message, "")
	}
	return nil
}

func (c client) Consume(untilStopped context.Context, topic, group, strategy string) {
	c.config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{strategies[strategy]}
	member := driver.Must(sarama.NewConsumerGroup(c.brokers, group, c.config))
	for untilStopped.Err() == nil {
		driver.Check(member.Consume(untilStopped, []string{topic}, printer{}))
	}
	driver.Check(member.Close())
}

func (c client) Transact(input, output, group string, count int) {
	c.config.Producer.Transaction.ID = group
	producer := driver.Must(sarama.NewSyncProducer(c.brokers, c.config))
	send := func(value []byte) {
		driver.Check(producer.SendMessages([]*sarama.ProducerMessage{{Topic: output, Value: sarama.ByteEncoder(value)}}))
	}
	driver.Check(producer.BeginTxn())
	send([]byte("aborted"))
	driver.Check(producer.AbortTxn())

	consumer := driver.Must(sarama.NewConsumer(c.brokers, c.config))
	partition := driver.Must(consumer.ConsumePartition(input, 0, sarama.OffsetOldest))
	driver.Check(producer.BeginTxn())
	for range count {
		message := <-partition.Messages()
		send(message.Value)
		driver.Check(producer.AddMessageToTxn(message, group, nil))
	}
	driver.Check(producer.CommitTxn())
	driver.Check(producer.Close())
}

func main() {
	driver.Run(connect)
}
