// A client on Debian's varlink-go, which shares no code with capsd.
//
// usage: client SOCKET [METHOD PARAMETERS]
//
// With no method it prints the product, and each interface with the methods in its definition.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/varlink/go/varlink"
	"github.com/varlink/go/varlink/idl"
)

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	ctx := context.Background()
	connection, err := varlink.NewConnection(ctx, "unix:"+os.Args[1])
	check(err)
	if len(os.Args) > 2 {
		var reply json.RawMessage
		check(connection.Call(ctx, os.Args[2], json.RawMessage(os.Args[3]), &reply))
		fmt.Println(string(reply))
		return
	}
	var product string
	var interfaces []string
	check(connection.GetInfo(ctx, nil, &product, nil, nil, &interfaces))
	fmt.Println(product)
	for _, name := range interfaces {
		description, err := connection.GetInterfaceDescription(ctx, name)
		check(err)
		// This parser predates capitals in an interface's name.
		parsed, err := idl.New(strings.ReplaceAll(description, name, strings.ToLower(name)))
		check(err)
		fmt.Println(name)
		for _, method := range parsed.Methods {
			fmt.Println(method.Name)
		}
	}
}
