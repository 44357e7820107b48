"""One kind of record in each of the three formats, through confluent-kafka's own serializers.

A customer has a name, an email and a card, whose type is in a schema of its own that the first refers to.
"""

import json
from abc import ABC, abstractmethod
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from harness.cluster import Cluster
from harness.records import Record
from harness.registry import avro_record

Value = dict[str, Any]
Codec = Any  # It is called with a value and a SerializationContext.
CARD_NUMBER = "4111-1111-1111-1111"


def customer(number: int, **more: str) -> Value:
    return {
        "name": f"n{number}",
        "email": "ann@example.com",
        "card": {"number": CARD_NUMBER, "kind": "visa"},
        **more,
    }


class Format(ABC):
    """`texts` are the customer's fields besides its card. With more of them, it is a later version."""

    def __init__(self, *texts: str) -> None:
        self.texts = texts or ("name", "email")

    @abstractmethod
    def serializer(self, registry: SchemaRegistryClient) -> Codec: ...

    @abstractmethod
    def deserializer(self, registry: SchemaRegistryClient) -> Codec: ...

    def write(
        self, cluster: Cluster, registry: SchemaRegistryClient, topic: str, values: list[Value]
    ) -> None:
        serialize, context = self.serializer(registry), SerializationContext(topic, MessageField.VALUE)
        records = [Record(each["name"].encode(), serialize(each, context)) for each in values]
        cluster.client.produce(topic, records, {"compression.type": "lz4"})

    def read(self, cluster: Cluster, registry: SchemaRegistryClient, topic: str, count: int) -> list[Value]:
        deserialize, context = self.deserializer(registry), SerializationContext(topic, MessageField.VALUE)
        return [deserialize(each.value, context) for each in cluster.client.read(topic, at_least=count)]


def _refer(registry: SchemaRegistryClient, name: str, schema: object, kind: str) -> list[SchemaReference]:
    declared = Schema(json.dumps(schema), kind)
    registry.register_schema(name, declared)
    return [SchemaReference(name, name, registry.lookup_schema(name, declared).version)]


class Avro(Format):
    def serializer(self, registry: SchemaRegistryClient) -> Codec:
        references = _refer(
            registry, "shop.Card", avro_record("shop.Card", number="string", kind="string"), "AVRO"
        )
        record = avro_record("shop.Customer", card="shop.Card", **dict.fromkeys(self.texts, ("string", "")))
        return AvroSerializer(registry, Schema(json.dumps(record), "AVRO", references))

    def deserializer(self, registry: SchemaRegistryClient) -> Codec:
        return AvroDeserializer(registry)


class Json(Format):
    def serializer(self, registry: SchemaRegistryClient) -> Codec:
        text = {"type": "string"}
        card = {"type": "object", "properties": {"number": text, "kind": text}, "required": ["number"]}
        whole = {
            "title": "Customer",
            "type": "object",
            "properties": {"card": {"$ref": "card.json"}, **dict.fromkeys(self.texts, text)},
            "required": ["name", "email"],
            "additionalProperties": False,
        }
        return JSONSerializer(
            Schema(json.dumps(whole), "JSON", _refer(registry, "card.json", card, "JSON")), registry
        )

    def deserializer(self, registry: SchemaRegistryClient) -> Codec:
        return JSONDeserializer(None, schema_registry_client=registry)


class Protobuf(Format):
    def _message_class(self) -> Any:
        pool = descriptor_pool.DescriptorPool()
        field = descriptor_pb2.FieldDescriptorProto
        for name, texts in ("Card", ("number", "kind")), ("Customer", self.texts):
            file = descriptor_pb2.FileDescriptorProto(
                name=f"{name.lower()}.proto", package="shop", syntax="proto3"
            )
            message = file.message_type.add(name=name)
            for number, text in enumerate(texts, 2):
                message.field.add(
                    name=text, number=number, type=field.TYPE_STRING, label=field.LABEL_OPTIONAL
                )
            if name == "Customer":
                file.dependency.append("card.proto")
                message.field.add(
                    name="card",
                    number=1,
                    type=field.TYPE_MESSAGE,
                    type_name=".shop.Card",
                    label=field.LABEL_OPTIONAL,
                )
            pool.AddSerializedFile(file.SerializeToString())
        return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Customer"))

    def serializer(self, registry: SchemaRegistryClient) -> Codec:
        kind = self._message_class()
        serialize = ProtobufSerializer(kind, registry)
        return lambda value, context: serialize(json_format.ParseDict(value, kind()), context)

    def deserializer(self, registry: SchemaRegistryClient) -> Codec:
        deserialize = ProtobufDeserializer(self._message_class(), {}, registry)
        return lambda value, context: json_format.MessageToDict(deserialize(value, context))


FORMATS = (Avro, Protobuf, Json)
