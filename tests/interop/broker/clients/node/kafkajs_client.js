// KafkaJS, as ../README.md describes.
const { CompressionTypes, Kafka, logLevel, Partitioners } = require("kafkajs");

const [bootstrap, command, ...words] = process.argv.slice(2);
const kafka = new Kafka({ brokers: bootstrap.split(","), logLevel: logLevel.WARN });

async function connectedProducer(settings) {
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, idempotent: true, ...settings });
  await producer.connect();
  return producer;
}

async function subscriber(topic, groupId) {
  const consumer = kafka.consumer({ groupId, heartbeatInterval: 200, maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  return consumer;
}

async function produce(topic, count, codec) {
  const producer = await connectedProducer({});
  const messages = Array.from({ length: Number(count) }, (_, n) => ({ value: String(n), partition: n % 4 }));
  await producer.send({ topic, messages, compression: CompressionTypes[codec.toUpperCase()] });
  await producer.disconnect();
}

// Round-robin is its only strategy.
async function consume(topic, group) {
  const consumer = await subscriber(topic, group);
  process.on("SIGTERM", () => consumer.disconnect());
  await consumer.run({ eachMessage: async ({ message }) => console.log(`record ${message.value}`) });
}

async function transact(input, output, group, count) {
  const producer = await connectedProducer({ transactionalId: group, maxInFlightRequests: 1 });
  const aborted = await producer.transaction();
  await aborted.send({ topic: output, messages: [{ value: "aborted" }] });
  await aborted.abort();

  const consumer = await subscriber(input, group);
  const read = [];
  await new Promise((done) =>
    consumer.run({
      autoCommit: false,
      eachMessage: async ({ message }) => read.push(message) === Number(count) && done(),
    }),
  );
  const copy = await producer.transaction();
  await copy.send({ topic: output, messages: read.map(({ value }) => ({ value })) });
  const partitions = [{ partition: 0, offset: String(Number(read.at(-1).offset) + 1) }];
  await copy.sendOffsets({ consumerGroupId: group, topics: [{ topic: input, partitions }] });
  await copy.commit();
  await Promise.all([consumer.disconnect(), producer.disconnect()]);
}

({ produce, consume, transact })[command](...words);
