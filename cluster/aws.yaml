AWSTemplateFormatVersion: "2010-09-09"
Description: What trajorg's cluster.yaml needs once per account - a bucket, a firewall and two roles

Parameters:
  SshFrom:
    Description: The addresses that may use SSH, such as 203.0.113.7/32. At most a /16.
    Type: String
    AllowedPattern: '(\d{1,3}\.){3}\d{1,3}/(1[6-9]|2\d|3[0-2])'
  Ubuntu:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/canonical/ubuntu/server/26.04/stable/current/amd64/hvm/ebs-gp3/ami-id

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:  # a worker that is taken away may leave half an upload
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  Firewall:  # in the default VPC
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: trajorg nodes
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: {Ref: SshFrom}}
  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: {"Fn::GetAtt": [Firewall, GroupId]}
      SourceSecurityGroupId: {"Fn::GetAtt": [Firewall, GroupId]}
      IpProtocol: "-1"

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}
  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: trajorg-worker, Roles: [{Ref: WorkerRole}]}
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: trajorg-head, Roles: [{Ref: HeadRole}]}

  UseBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [{Ref: WorkerRole}, {Ref: HeadRole}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:ListBucket"]  # without it, an absent file reads as a forbidden one
            Resource: {"Fn::Sub": "${Bucket.Arn}"}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
            Resource: {"Fn::Sub": "${Bucket.Arn}/*"}
  ManageWorkers:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [{Ref: HeadRole}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["ec2:DescribeInstances", "ec2:DescribeInstanceTypes", "ec2:RunInstances"]
            Resource: "*"
          - Effect: Allow
            Action: ["ec2:CreateTags"]
            Resource: "*"
            Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
          - Effect: Allow
            Action: ["ec2:CreateTags", "ec2:TerminateInstances"]
            Resource: "*"
            Condition: {StringEquals: {"ec2:ResourceTag/ray-cluster-name": trajorg}}
          - Effect: Allow
            Action: ["iam:PassRole"]
            Resource: {"Fn::GetAtt": [WorkerRole, Arn]}
          - Effect: Allow  # an account's first spot request makes this role
            Action: ["iam:CreateServiceLinkedRole"]
            Resource: "*"
            Condition: {StringEquals: {"iam:AWSServiceName": spot.amazonaws.com}}

Outputs:
  Region: {Value: {Ref: "AWS::Region"}}
  Image: {Value: {Ref: Ubuntu}}
  SecurityGroup: {Value: {"Fn::GetAtt": [Firewall, GroupId]}}
  Storage: {Value: {"Fn::Sub": "s3://${Bucket}"}}
