ferry_test(client_test ferry_client)
